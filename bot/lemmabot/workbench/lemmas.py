"""Find lemmas whose conclusion fits a goal, and write each as a call with its arguments."""

import asyncio
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.resolver import Resolver
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.parser import ParseError, parse_expression
from lemmabot.errors import LemmabotError
from lemmabot.tactics.hints.hint import Place, written
from lemmabot.tactics.hints.lemma_index import LemmaIndex
from lemmabot.tactics.hints.matching import Use, best_uses
from lemmabot.tactics.hints.pool import GOAL, PREMISE, Pool
from lemmabot.tactics.hints.reader import Reader
from lemmabot.tactics.hints.sites import claims_in
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.text import printable
from lemmabot.workbench.show import contract_text

# The lemmas of its other modules are about their own functions, which a goal would have to import.
_ABOUT_BUILT_INS = ("Arithmetic.Mul", "Arithmetic.DivMod", "Collections.Seq", "Collections.Set")
_MOST_CALLS, _MOST_CALLS_OF_A_LEMMA = 10, 2


@dataclass(frozen=True)
class LemmaCall:
    call: str
    """A statement for the proof. If it has bound variables, it is inside a `forall`."""
    lemma: str
    contract: str
    must_show: list[str]
    """Its preconditions, for these arguments."""
    needs_import: str
    """What to add to the module first, if anything."""


async def find_lemmas(
    verifier: Verifier,
    program: Program,
    target: Declaration,
    goal: str = "",
    *,
    may_import: bool = True,
) -> list[LemmaCall]:
    """Return the likeliest calls inside `target`. With no goal, its own claims are the goals.

    Dafny is started only to read its standard library, once for each release.
    """
    try:
        claim = parse_expression(goal) if goal.strip() else None
    except ParseError as error:
        raise LemmabotError(f"The goal is not a Dafny expression: {error}. Correct it.") from None
    library = await _standard_library(verifier, program) if may_import else None
    return (await asyncio.to_thread(_calls, program, target, library, claim))[:_MOST_CALLS]


async def _standard_library(verifier: Verifier, program: Program) -> SourceFile | None:
    """Return the text of `Std`, unless this Dafny has none or the program declares its own."""
    if any(d.name.partition(".")[0] == "Std" for d in program.declarations if not d.parent):
        return None
    user = Program.of(SourceFile.from_text("user.dfy", "import Std"))
    user = replace(user, options={"standard-libraries": True}, version=program.version)
    files = (await verifier.with_standard_library(user)).files.values()
    return next((source for source in files if source != user.source and source.raw), None)


def _calls(
    program: Program, target: Declaration, library: SourceFile | None, claim: Expression | None
) -> list[LemmaCall]:
    wider, imports = _with_library(program, target.module, target.file, library)
    index = _index(wider, target.qualified_name, tuple(imports))
    words = index.words
    pool, given = _terms(words, claim)
    calls: list[LemmaCall] = []
    for use in best_uses(index, pool, given):
        found = _call(use, imports)
        same = [each.call for each in calls if each.lemma == found.lemma]
        if found.call not in same and len(same) < _MOST_CALLS_OF_A_LEMMA:
            calls.append(found)
    return calls


def _terms(words: Vocabulary, claim: Expression | None) -> tuple[Pool, Place]:
    """Return the terms that a proof of the claim will meet, and what that proof may assume."""
    pool, own = Pool(words), words.itself
    if claim:
        goals = [(_read(claim, words), Place())]
    else:
        goals = [*((each, Place()) for each in words.clauses(own, "ensures")), *claims_in(words)]
    for goal, place in goals:
        pool.add(goal, place, GOAL)
    for premise in (premises := words.clauses(own, "requires")):
        pool.add(premise, Place(), PREMISE)
    pool.unfold()
    return pool, Place().assuming(*premises)


class _Index(LemmaIndex):
    """Leaves out the lemmas that need a new import and are about that module's own functions."""

    def __init__(self, words: Vocabulary, imports: Sequence[str]) -> None:
        self._imports = imports
        super().__init__(words)

    def _in_sight(self) -> Iterator[Symbol]:
        graph, paths = analysis_of(self.words.program).dependencies, self.words.spelling.paths
        for symbol in super()._in_sight():
            alias, *further = paths[symbol.module] or ("",)
            if alias not in self._imports:
                yield symbol
            elif not further:
                stated_in = graph.edges(symbol, Edge.CONTRACT)
                if not any(each.declaration.kind.is_function for each in stated_in):
                    yield symbol


@lru_cache(maxsize=4)
def _with_library(
    program: Program, module: Declaration | None, file: str, library: SourceFile | None
) -> tuple[Program, dict[str, str]]:
    """Return the program with the library imported into a module, and each new import by name."""
    if library is None:
        return program, {}
    taken = {each.name.rpartition(".")[2] for each in program.declarations}
    present = {
        base for each in program.declarations if each.parent == module for base in each.bases
    }
    imports = {}
    for path in (f"Std.{name}" for name in _ABOUT_BUILT_INS if f"Std.{name}" not in present):
        last = path.rpartition(".")[2]
        alias = f"Std{last}" if last in taken else last
        imports[alias] = f"import {path}" if alias == last else f"import {alias} = {path}"
    source = program.files[file]
    end = module.span.end - 1 if module else len(source.text)
    edited = source.replace(Span(end, end), "".join(f"\n{line}\n" for line in imports.values()))
    return program.with_source(edited).with_source(library), imports


@lru_cache(maxsize=4)
def _index(program: Program, name: str, imports: tuple[str, ...]) -> LemmaIndex:
    """Return the index of the lemmas in sight, which is slow to build."""
    return _Index(Vocabulary(program, program.find(name)), imports)


def _read(claim: Expression, words: Vocabulary) -> Expression:
    """Resolve the goal's names as if it stood in the target. An unknown one is a local variable."""
    resolver = Resolver(words.names.lookup, words.place)
    resolver.visit(claim, ChainMap(resolver.formals()))
    return Reader(words.spelling, words.formals, words.place, resolver.found.referents).read(
        claim, {}
    )


def _call(use: Use, imports: dict[str, str]) -> LemmaCall:
    lemma, line = use.lemma.symbol.declaration, use.hint.line(Place())
    return LemmaCall(
        # Without its guards, a `forall` would have no range.
        printable(line.text if line.text.startswith("forall ") else (*line.plainer, line.text)[0]),
        lemma.qualified_name,
        contract_text(lemma),
        [printable(written(need)) for need in use.hint.needs],
        imports.get(written(use.hint.term).partition(".")[0], ""),
    )
