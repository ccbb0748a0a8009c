"""Decide what to work on, and in which order.

Unasked, that is the targets that the change added or whose contract it changed. By name it may
also be an axiom, or a body whose proof fails.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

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
from lemmabot.tree import FileSelection, Tree


def chosen_targets(
    programs: Sequence[Program], scope: FileSelection, config: Config, request: SynthesisRequest
) -> tuple[list[Target], list[str]]:
    """Return the targets that the text shows, and what is wrong with the names that give none.

    Those with an empty body are not yet known to be unfinished.
    """
    targets, breakdowns = [], []
    for name in request.names:
        try:
            targets.append(_named(name, programs, scope, config, request))
        except LemmabotError as error:
            breakdowns.append(str(error))
    if not (request.repair or request.names):
        targets += _broken_by_the_change(scope.head, config, request)
        unfinished = _unfinished(programs, scope, config, request)
        targets += (target for target in unfinished if not _once_verified(target, request))
    return [_as_asked(target, request) for target in targets], breakdowns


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


def _broken_by_the_change(
    tree: Tree, config: Config, request: SynthesisRequest
) -> Iterator[Target]:
    programs: dict[str, Program] = {}
    for proof in (each for each in request.broken if not each.is_false):
        with contextlib.suppress(LemmabotError):
            if proof.file not in programs and not exclusion(tree, config, proof.file):
                programs[proof.file] = load_program(tree, config, proof.file)
            program = programs.get(proof.file)
            found = program and program.get(proof.name)
            if program and found and is_written(found, program, config):
                yield Target(program, found, None, request)


def _once_verified(target: Target, request: SynthesisRequest) -> bool:
    return any((each.file, each.name) == (target.file, target.name) for each in request.broken)


def _as_asked(target: Target, request: SynthesisRequest) -> Target:
    """An empty proof is a person's text, and no gap, if it once verified or is to be repaired."""
    is_a_proof = request.repair or _once_verified(target, request)
    is_empty = target.gap is UnfinishedReason.EMPTY
    return replace(target, gap=None) if is_a_proof and is_empty else target


def _unfinished(
    programs: Iterable[Program], scope: FileSelection, config: Config, request: SynthesisRequest
) -> list[Target]:
    targets = [
        Target(program, found.declaration, found.gap, request)
        for program in programs
        for found in find_targets(program, config)
    ]
    if targets and not request.retry:
        older = _unfinished_in_base(scope, config)
        targets = [target for target in targets if _fingerprint(target) not in older]
    return targets


def _named(
    name: str,
    programs: Sequence[Program],
    scope: FileSelection,
    config: Config,
    request: SynthesisRequest,
) -> Target:
    """Raises LemmabotError, with the candidates, for a name that is unknown or ambiguous."""
    own = tuple(d for program in programs for d in program.outline.declarations)
    visible = tuple(dict.fromkeys(d for program in programs for d in program.declarations))
    declaration = the_one(named(own, name) or named(visible, name), name, visible)
    return _target_for(declaration, scope, config, request)


def delivered_before(
    programs: Sequence[Program], scope: FileSelection, config: Config, request: SynthesisRequest
) -> Iterator[Target]:
    """What earlier runs delivered. A name that has gone since is no error."""
    elsewhere = {each.file for each in request.broken if each.name in request.also}
    programs = [*programs, *(load_program(scope.head, config, path) for path in sorted(elsewhere))]
    found = (program.get(name) for name in request.also for program in programs)
    for declaration in dict.fromkeys(filter(None, found)):
        with contextlib.suppress(LemmabotError):
            yield _as_asked(_target_for(declaration, scope, config, UNASKED), request)


def _target_for(
    declaration: Declaration, scope: FileSelection, config: Config, request: SynthesisRequest
) -> Target:
    program = load_program(scope.head, config, declaration.file)
    gap = gap_of(declaration, config.synthesis.markers)
    if exclusion(scope.head, config, program.path) or is_generated(program.outline):
        raise LemmabotError(
            f"`{declaration.qualified_name}` is in {program.path}, which is generated or excluded. "
            "Name a declaration in another file."
        )
    if inherits_body(program, declaration):
        if declaration.body is None:
            raise LemmabotError(
                f"`{declaration.qualified_name}` inherits its body. "
                "Name the declaration that it refines."
            )
        gap = None
    if objection := _objection(declaration, gap):
        raise LemmabotError(f"`{declaration.qualified_name}` {objection}")
    return Target(program, declaration, gap, request)


def in_dependency_order(targets: Sequence[Target]) -> list[Target]:
    """Each target once, after those that it mentions; otherwise as they stand in their files."""
    by_declaration: dict[Declaration, Target] = {}
    for target in targets:
        by_declaration.setdefault(target.declaration, target)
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


def _unfinished_in_base(scope: FileSelection, config: Config) -> set[tuple[str, bool]]:
    """From every changed file, so that a target that only moved is not new."""
    if scope.base is None:
        return set()
    found: set[tuple[str, bool]] = set()
    for path in dict.fromkeys(map(scope.base_path, scope.dafny_paths)):
        try:
            program = load_program(scope.base, config, path)
        except LemmabotError:
            continue  # the file is new, or the change is what made it readable
        gaps = find_targets(program, config)
        found.update(_fingerprint(Target(program, t.declaration, t.gap)) for t in gaps)
    return found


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
