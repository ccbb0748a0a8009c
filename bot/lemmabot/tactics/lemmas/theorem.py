"""What a written or conjectured lemma states, and its instances for some terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lemmabot.dafny.syntax.nodes import Binary, Call, Cardinality, Expression, Name, Variable
from lemmabot.dafny.syntax.printer import show
from lemmabot.tactics.emit.plan import Helper, Line
from lemmabot.tactics.hints.lemma_index import lemma_index
from lemmabot.tactics.hints.matching import match
from lemmabot.tactics.hints.pool import head_of
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import linear
from lemmabot.tactics.recursion import natural_bounds
from lemmabot.tactics.scope import Routine, VisibleNames
from lemmabot.tactics.unfold import assign_in, in_own_terms

Values = Mapping[str, Expression]


@dataclass(frozen=True)
class Theorem:
    name: str
    parameters: tuple[Variable, ...]
    requires: tuple[Expression, ...]
    ensures: tuple[Expression, ...]
    type_parameters: str = ""
    helper: Helper | None = None
    """Its declaration, when the tactics made it up."""

    @classmethod
    def of(cls, scope: VisibleNames, lemma: Routine) -> "Theorem":
        requires = tuple(in_own_terms(scope, lemma, clause) for clause in lemma.requires)
        ensures = tuple(in_own_terms(scope, lemma, clause) for clause in lemma.ensures)
        generics = lemma.declaration.type_parameters
        return cls(lemma.name, lemma.parameters, requires, ensures, generics)

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    def arguments(self, values: Values) -> list[Expression]:
        return [values.get(name, Name(name)) for name in self.names]

    def precondition(self, scope: VisibleNames, values: Values) -> Expression:
        naturals = natural_bounds(self.parameters, self.arguments(values))
        return terms.conjoin([*naturals, *(assign_in(scope, f, values) for f in self.requires)])

    def conclusion(self, scope: VisibleNames, values: Values) -> Expression:
        return terms.conjoin(assign_in(scope, clause, values) for clause in self.ensures)

    def call(self, values: Values) -> Line:
        arguments = ", ".join(map(show, self.arguments(values)))
        return Line(f"{self.name}({arguments});", guess=True, helper=self.helper)


def written_lemmas(scope: VisibleNames, pool: Sequence[Expression]) -> list[Theorem]:
    """Return the index's lemmas about these terms that the target can call by their plain names."""
    index, spelling = lemma_index(scope.words), scope.words.spelling
    about = set(index.about(terms.unique(map(head_of, pool))))
    symbols = (lemma.symbol for lemma in index.lemmas if lemma in about)
    plain = (s for s in symbols if isinstance(spelling.of(s), Name) and index.is_usable(s))
    return [Theorem.of(scope, found) for s in plain if (found := scope.routine(s.declaration))]


def is_notable(scope: VisibleNames, term: Expression) -> bool:
    """Whether it is a term that the solver needs lemmas about."""
    match term:
        case Call():
            return scope.called(term) is not None
        case Binary("*", left, right):
            return bool(linear(left).terms and linear(right).terms)
        case Binary("/" | "%", _, divisor):
            return bool(linear(divisor).terms)
    return isinstance(term, Cardinality) and isinstance(term.operand, Name)


def instances(scope: VisibleNames, theorem: Theorem, pool: Sequence[Expression]) -> list[Values]:
    """Ways to fill in a theorem's parameters so that it speaks of terms in the pool."""
    variables = set(theorem.names)

    def patterns_in(clauses: Sequence[Expression]) -> list[Expression]:
        parts = (part for clause in clauses for part in terms.ground_terms(clause))
        notable = terms.unique(part for part in parts if is_notable(scope, part))
        return sorted(notable, key=terms.size, reverse=True)

    def extended(values: Values, patterns: Sequence[Expression]) -> Iterator[Values]:
        open_ones = [p for p in patterns if terms.names_in(p) & variables - values.keys()]
        if values.keys() == variables:
            yield values
        for term in pool if open_ones else ():
            if (more := match(open_ones[0], term, variables, values)) is not None:
                yield from extended(more, open_ones[1:])

    conclusions, premises = patterns_in(theorem.ensures), patterns_in(theorem.requires)
    for first in range(len(conclusions)):
        found = list(extended({}, [*conclusions[first:], *premises]))
        if first:
            found = [values for values in found if len(set(values.values())) == len(values)]
        if found:
            return found
    return []
