"""A lemma that nobody has written yet, and the functions that it could be about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.text import capitalised

_MOST_FUNCTIONS = 4


@dataclass(frozen=True)
class Statement:
    about: Symbol
    """The declaration that it is named after, and whose type parameters it has."""
    suffix: str
    parameters: Mapping[str, str]
    """Their types, as text."""
    requires: Sequence[Expression]
    ensures: Expression

    @property
    def name(self) -> str:
        return capitalised(self.about.declaration.name) + self.suffix


def recursive_functions(case: Case) -> list[Symbol]:
    """Return those that are nearest to the goal, each before its callers."""
    calls = (case.words.recursion(found.term) for found in case.terms)
    nearest = terms.unique(each.symbol for each in calls if each)[:_MOST_FUNCTIONS]
    reach = partial(analysis_of(case.words.program).dependencies.closure, edge=Edge.CALL)
    return sorted(nearest, key=lambda each: len(reach([each])))


def parameter_types(words: Vocabulary, symbol: Symbol) -> dict[str, str]:
    return {name: each.text for name, each in words.parameters(symbol).items() if name != "this"}
