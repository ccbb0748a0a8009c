"""Decide what to work on, and in which order.

Unasked, that is the targets that the change added or whose contract it changed. By name it may
also be an axiom, or a body whose proof fails.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lemmabot.analysis.bodiless import is_axiom
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.unfinished import (
    UnfinishedReason,
    find_targets,
    gap_of,
    inherits_body,
    is_generated,
)
from lemmabot.cache import content_key
from lemmabot.config import Config
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.project.program import Program, named, the_one
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.errors import LemmabotError
from lemmabot.results import SynthesisRequest
from lemmabot.synthesis.helper_names import words
from lemmabot.tree import FileSelection

UNASKED = SynthesisRequest()
_PROOF_RESOURCES = 5 * CANDIDATE_RESOURCES


@dataclass(frozen=True, eq=False)
class Task:
    program: Program
    """As the person wrote it."""
    declaration: Declaration
    gap: UnfinishedReason | None
    """None where the person's own text must stay unless a proof replaces it."""
    request: SynthesisRequest = UNASKED

    @property
    def name(self) -> str:
        return self.declaration.qualified_name

    @property
    def file(self) -> str:
        return self.declaration.file

    @property
    def is_repair(self) -> bool:
        return self.gap is None and self.declaration.body is not None

    @property
    def resource_limit(self) -> int | None:
        """Unlike a clock, this stops a candidate alike each time. A person's body has none."""
        return None if self.is_repair else _PROOF_RESOURCES

    @cached_property
    def relies_on(self) -> frozenset[Declaration]:
        return frozenset(analysis_of(self.program).reach(self.declaration, proofs=True))

    @cached_property
    def contract_key(self) -> str:
        """Changes with the contract or any definition under it, and not with layout or moves."""
        own_body = [token.text for token in self.declaration.body_tokens] if self.is_repair else []
        return content_key(
            self.name,
            analysis_of(self.program).visible_text.statement_key(self.declaration),
            own_body,
        )

    def uses_a_parameter(self, body: str) -> bool:
        return not words(body).isdisjoint(each.name for each in self.declaration.parameters)

    def within(self, program: Program) -> Declaration:
        """The same declaration, in a version of the program with other bodies."""
        then, now = (p.outlines[self.file].namesakes[self.name] for p in (self.program, program))
        return now[then.index(self.declaration)]


def unnamed_tasks(
    programs: Iterable[Program], scope: FileSelection, config: Config, request: SynthesisRequest
) -> list[Task]:
    """Those with an empty body are not yet known to be unfinished."""
    tasks = [
        Task(program, target.declaration, target.gap, request)
        for program in programs
        for target in find_targets(program, config)
    ]
    if tasks and not request.retry:
        older = _unfinished_in_base(scope, config)
        tasks = [task for task in tasks if _fingerprint(task) not in older]
    return tasks


def named_task(
    name: str,
    programs: Sequence[Program],
    scope: FileSelection,
    config: Config,
    request: SynthesisRequest,
) -> Task:
    """Raises LemmabotError, with the candidates, for a name that is unknown or ambiguous."""
    own = tuple(d for program in programs for d in program.outline.declarations)
    visible = tuple(dict.fromkeys(d for program in programs for d in program.declarations))
    declaration = the_one(named(own, name) or named(visible, name), name, visible)
    return _task_for(declaration, scope, config, request)


def tasks_to_keep(
    programs: Sequence[Program], scope: FileSelection, config: Config, request: SynthesisRequest
) -> Iterator[Task]:
    """What earlier runs delivered. A name that has gone since is no error."""
    elsewhere = {each.file for each in request.broken if each.name in request.also}
    programs = [*programs, *(load_program(scope.head, config, path) for path in sorted(elsewhere))]
    found = (program.get(name) for name in request.also for program in programs)
    for declaration in dict.fromkeys(filter(None, found)):
        with contextlib.suppress(LemmabotError):
            yield _task_for(declaration, scope, config, UNASKED)


def _task_for(
    declaration: Declaration, scope: FileSelection, config: Config, request: SynthesisRequest
) -> Task:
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
    return Task(program, declaration, gap, request)


def in_dependency_order(tasks: Sequence[Task]) -> list[Task]:
    """Each task once, after those that it mentions; otherwise as they stand in their files."""
    by_declaration: dict[Declaration, Task] = {}
    for task in tasks:
        by_declaration.setdefault(task.declaration, task)
    needs = {
        task: {by_declaration[d] for d in task.relies_on if d in by_declaration}
        for task in sorted(by_declaration.values(), key=_place)
    }
    ordered: list[Task] = []
    while needs:
        ready = (task for task, needed in needs.items() if not needed & needs.keys())
        ordered.append(next(ready, next(iter(needs))))
        del needs[ordered[-1]]
    return ordered


def _place(task: Task) -> tuple[int, str, int]:
    """A file needs more files than any that it includes, so those come before it."""
    return len(task.program.files), task.file, task.declaration.span.start


def _fingerprint(task: Task) -> tuple[str, bool]:
    # An empty body in the base may have been a finished one.
    return task.contract_key, task.gap is UnfinishedReason.EMPTY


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
        targets = find_targets(program, config)
        found.update(_fingerprint(Task(program, t.declaration, t.gap)) for t in targets)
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
