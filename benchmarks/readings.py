"""Compare lemmabot's reading of real files with Dafny's: `python -m benchmarks.readings FILE…`.

Two things must hold of each function, method and lemma. Every callable that lemmabot takes a name
in it for is in Dafny's translation of it. And all that the translation lets its proof see is in
lemmabot's graph.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import Jobs, program_at, side_by_side, toolchain
from benchmarks.translation import Rejected, Translation, translate
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.parser import parse_declaration
from lemmabot.dafny.syntax.walk import walk


def disagreements(program: Program, theirs: Translation, counts: Counter[str]) -> Iterator[str]:
    """Yield each difference in words, and count what was compared."""
    graph = analysis_of(program).dependencies
    for name, symbol in theirs.declared.items():
        if not (symbol.declaration.kind.is_callable and theirs.checked[name]):
            continue
        named, reached = set(_callables_named(program, symbol)) - {name}, theirs.reach(name)
        counts.update(declarations=1, names=len(named), dependencies=len(reached))
        for each in sorted(named - theirs.named_by(name)):
            yield f"{name}: Dafny does not take any name in it for {each}"
        seen = graph.closure(graph.edges(symbol, Edge.PROOF), Edge.INTERFACE)
        for each in sorted(reached - {s.qualified_name for s in seen}):
            yield f"{name}: its proof can see {each}, which lemmabot misses"


def _callables_named(program: Program, symbol: Symbol) -> Iterator[str]:
    """Leaves out guesses, and the hints that the translation has no call for."""
    found = analysis_of(program).names.resolution(symbol.declaration, symbol)
    if not found.is_readable:
        return
    syntax = parse_declaration(symbol.declaration)
    parts = filter(None, (syntax.body, *syntax.clauses, *syntax.attributes))
    hints = [
        Span(node.start, node.end)
        for part in parts
        for node in walk(part)
        if isinstance(node, nodes.AttributeNode)
        or (isinstance(node, statements.Command) and node.keyword in ("reveal", "hide"))
    ]
    hints += (clause.span for clause in symbol.declaration.clauses_named("decreases"))
    for offset, referent in found.referents.items():
        target = referent.only
        if target and target.declaration.kind.is_callable:
            yield from [target.qualified_name] * (not any(hint.covers(offset) for hint in hints))


async def measure(path: Path) -> tuple[Counter[str], list[str]]:
    program, counts = program_at(path), Counter[str]()
    try:
        return counts, list(disagreements(program, translate(toolchain(), program), counts))
    except Rejected:
        return Counter(["files that Dafny rejects"]), []


def main(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)], jobs: Jobs = 1
) -> None:
    total = Counter[str]()
    for counts, found in side_by_side(measure, [path.resolve() for path in files], jobs):
        total += counts + Counter(disagreements=len(found))
        print(*found, sep="\n", end="\n" * bool(found), flush=True)
    print(*(f"{count} {what}" for what, count in total.items()), sep=", ")
    raise typer.Exit(bool(total["disagreements"]))


if __name__ == "__main__":
    typer.run(main)
