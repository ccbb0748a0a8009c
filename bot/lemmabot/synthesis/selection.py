"""Decide what to work on, and in which order.

Unasked, that is the targets that the change added or whose contract it changed. By name it may
also be an axiom, or a body whose proof fails.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from lemmabot.analysis.bodiless import is_axiom
from lemmabot.analysis.unfinished import (
    UnfinishedReason,
    find_targets,
    gap_of,
    inherits_body,
    is_generated,
)
from lemmabot.config import Config
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.project.program import Program, named, the_one
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.errors import LemmabotError
from lemmabot.results import SynthesisRequest
from lemmabot.synthesis.target import UNASKED, Target
from lemmabot.tree import FileSelection


@dataclass
class Selector:
    """Reads the files in scope, and finds the targets that their text shows."""

    scope: FileSelection
    config: Config
    request: SynthesisRequest
    breakdowns: list[str] = field(default_factory=list)
    """Why a file could not be read, or a name gives no target. Neither stops the others."""
    _loaded: dict[str, Program] = field(default_factory=dict)

    @cached_property
    def programs(self) -> list[Program]:
        found = []
        for path in dict.fromkeys(self.scope.dafny_paths):
            with self._noting_breakdown():
                is_wanted = self.request.names or not self._is_excluded(path)
                if is_wanted and self.scope.head.read(path):
                    found.append(self._program(path))
        return found

    def chosen(self) -> list[Target]:
        """Return the targets. Those with an empty body are not yet known to be unfinished."""
        own = tuple(d for program in self.programs for d in program.outline.declarations)
        targets = []
        for name in self.request.names:
            with self._noting_breakdown():
                targets.append(self._target_for(self._named(name, own), self.request))
        if not (self.request.repair or self.request.names):
            targets += self._broken_by_the_change()
            targets += (each for each in self._unfinished() if not self._once_verified(each))
        return [self._as_asked(target) for target in targets]

    def delivered_before(self) -> Iterator[Target]:
        """Yield what earlier runs delivered. A name that has gone since is no error."""
        also = self.request.also
        elsewhere = {each.file for each in self.request.broken if each.name in also}
        programs = [*self.programs, *map(self._program, sorted(elsewhere))]
        found = (program.get(name) for name in also for program in programs)
        for declaration in dict.fromkeys(filter(None, found)):
            with suppress(LemmabotError):
                yield self._as_asked(self._target_for(declaration, UNASKED))

    def _named(self, name: str, own: tuple[Declaration, ...]) -> Declaration:
        """Raises LemmabotError, with the candidates, for a name that is unknown or ambiguous."""
        visible = tuple(dict.fromkeys(d for each in self.programs for d in each.declarations))
        return the_one(named(own, name) or named(visible, name), name, visible)

    def _target_for(self, declaration: Declaration, request: SynthesisRequest) -> Target:
        """Raises LemmabotError, with the reason, if it cannot be worked on."""
        program = self._program(declaration.file)
        gap = gap_of(declaration, self.config.synthesis.markers)
        if self._is_excluded(program.path) or is_generated(program.outline):
            objection = (
                f"is in {program.path}, which is generated or excluded. "
                "Name a declaration in another file."
            )
        elif not inherits_body(program, declaration):
            objection = _objection(declaration, gap)
        elif declaration.body is None:
            objection = "inherits its body. Name the declaration that it refines."
        else:
            gap, objection = None, _objection(declaration, None)
        if objection:
            raise LemmabotError(f"`{declaration.qualified_name}` {objection}")
        return Target(program, declaration, gap, request)

    def _broken_by_the_change(self) -> Iterator[Target]:
        for proof in self.request.broken:
            with suppress(LemmabotError):
                if not (proof.is_false or self._is_excluded(proof.file)):
                    program = self._program(proof.file)
                    found = program.get(proof.name)
                    if found and is_written(found, program, self.config):
                        yield Target(program, found, None, self.request)

    def _unfinished(self) -> list[Target]:
        targets = [target for program in self.programs for target in self._gaps_in(program)]
        if self.request.retry or not targets:
            return targets
        older = set(map(_fingerprint, self._unfinished_in_base()))
        return [target for target in targets if _fingerprint(target) not in older]

    def _unfinished_in_base(self) -> Iterator[Target]:
        """Yield those of every changed file, so that a target that only moved is not new."""
        scope = self.scope
        if scope.base is None:
            return
        for path in dict.fromkeys(map(scope.base_path, scope.dafny_paths)):
            with suppress(LemmabotError):  # the file is new, or the change made it readable
                yield from self._gaps_in(load_program(scope.base, self.config, path))

    def _gaps_in(self, program: Program) -> list[Target]:
        found = find_targets(program, self.config)
        return [Target(program, each.declaration, each.gap, self.request) for each in found]

    def _once_verified(self, target: Target) -> bool:
        return (target.file, target.name) in ((b.file, b.name) for b in self.request.broken)

    def _as_asked(self, target: Target) -> Target:
        """Treat an empty body as a proof to mend, if it once verified or repairs were asked for."""
        is_a_proof = self.request.repair or self._once_verified(target)
        is_empty = target.gap is UnfinishedReason.EMPTY
        return replace(target, gap=None) if is_a_proof and is_empty else target

    def _program(self, path: str) -> Program:
        if path not in self._loaded:
            self._loaded[path] = load_program(self.scope.head, self.config, path)
        return self._loaded[path]

    def _is_excluded(self, path: str) -> bool:
        return bool(exclusion(self.scope.head, self.config, path))

    @contextmanager
    def _noting_breakdown(self) -> Iterator[None]:
        try:
            yield
        except LemmabotError as error:
            self.breakdowns.append(str(error))


def is_written(declaration: Declaration, program: Program, config: Config) -> bool:
    """Return whether it has a person's body, which may be an empty one.

    A function's is a missing definition, unless its `by method` says what the value has to be.
    """
    is_routine = declaration.kind.is_callable and declaration.kind is not DeclarationKind.ITERATOR
    gap = gap_of(declaration, config.synthesis.markers)
    is_own = declaration.file == program.path and not is_generated(program.outline)
    may_be_empty = not declaration.kind.is_function or declaration.by_method is not None
    is_empty = may_be_empty and gap is UnfinishedReason.EMPTY
    has_body = declaration.body is not None and (gap is None or is_empty)
    return is_routine and is_own and has_body


def in_dependency_order(targets: Sequence[Target]) -> list[Target]:
    """Return each target once, after those that it mentions, and otherwise in the files' order."""
    by_declaration = {target.declaration: target for target in reversed(targets)}
    needs = {
        target: {by_declaration[d] for d in target.relies_on if d in by_declaration}
        for target in sorted(by_declaration.values(), key=lambda each: each.place)
    }
    ordered: list[Target] = []
    while needs:
        ready = (target for target, needed in needs.items() if not needed & needs.keys())
        ordered.append(next(ready, next(iter(needs))))
        del needs[ordered[-1]]
    return ordered


def _fingerprint(target: Target) -> tuple[str, bool]:
    # An empty body in the base may have been a finished one.
    return target.contract_key, target.gap is UnfinishedReason.EMPTY


def _objection(declaration: Declaration, gap: UnfinishedReason | None) -> str:
    if not declaration.kind.is_callable or declaration.kind is DeclarationKind.ITERATOR:
        return (
            f"is declared with `{declaration.kind}`. Name a method, constructor, lemma or function."
        )
    unwritten = gap is not None or declaration.body is None
    if unwritten and declaration.kind.is_function and not declaration.clauses_named("ensures"):
        return "has no postcondition, so any body would do. Add an `ensures`, or write the body."
    external = any(d.attribute("extern") for d in (declaration, declaration.parent) if d)
    if gap is None and declaration.body is None and (external or not is_axiom(declaration)):
        return "has no body on purpose: it is abstract or extern. Name what implements it."
    return ""
