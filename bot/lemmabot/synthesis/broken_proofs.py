"""Find the proofs to repair unasked: those that a change broke."""

from collections.abc import Iterator
from contextlib import suppress

from lemmabot.analysis.unfinished import UnfinishedReason, gap_of, is_generated
from lemmabot.config import Config
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.errors import LemmabotError
from lemmabot.results import SynthesisRequest
from lemmabot.synthesis.tasks import Task
from lemmabot.tree import Tree


def broken_by_the_change(tree: Tree, config: Config, request: SynthesisRequest) -> Iterator[Task]:
    programs: dict[str, Program] = {}
    for proof in (each for each in request.broken if not each.is_false):
        with suppress(LemmabotError):
            if proof.file not in programs and not exclusion(tree, config, proof.file):
                programs[proof.file] = load_program(tree, config, proof.file)
            program = programs.get(proof.file)
            if (
                program
                and (found := program.get(proof.name))
                and is_written(found, program, config)
            ):
                yield Task(program, found, None, request)


def is_written(declaration: Declaration, program: Program, config: Config) -> bool:
    """Return whether it has a person's body, which may be an empty one."""
    is_routine = declaration.kind.is_callable and declaration.kind is not DeclarationKind.ITERATOR
    gap = gap_of(declaration, config.synthesis.markers)
    is_own = declaration.file == program.path and not is_generated(program.outline)
    return (
        is_routine
        and is_own
        and declaration.body is not None
        and gap in (None, UnfinishedReason.EMPTY)
    )
