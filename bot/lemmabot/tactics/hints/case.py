"""One place in a proof: what is to be shown there, what is known, and what is in scope."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, TypeVar, cast

from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.resolver import Local
from lemmabot.analysis.types import UNKNOWN
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name, Node, Variable
from lemmabot.dafny.syntax.scopes import bound_variables
from lemmabot.dafny.syntax.walk import children, conjuncts, operands, rewrite
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.hints.hint import ANYWHERE, Hint, Place
from lemmabot.tactics.hints.lemma_index import LemmaIndex
from lemmabot.tactics.hints.matching import preconditions
from lemmabot.tactics.hints.pool import GOAL, PREMISE, Found, Pool
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.hints.spelling import is_speakable, unspeakable
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.decide import entails, possible
from lemmabot.tactics.logic.linear import minus, plus
from lemmabot.tactics.logic.terms import ZERO

_MOST_KNOWN = 60
_LARGEST_SUBJECT = 25
Result = TypeVar("Result")


@dataclass(frozen=True)
class Hypothesis:
    """The target, used on smaller arguments."""

    values: Values
    """The parameters that change, with their new values."""
    place: Place = ANYWHERE
    measure: str = ""
    """Empty where Dafny's own guess will do."""
    bridges: tuple[Hint, ...] = ()
    """That a function's recursive call is the very term that the hypothesis speaks of."""
    taken: tuple[Expression, ...] = ()
    """The element that the step takes away, and its index."""


@dataclass(frozen=True, eq=False)
class Case:
    words: Vocabulary
    index: Callable[[], LemmaIndex]
    claims: tuple[Expression, ...]
    premises: tuple[Expression, ...]
    values: Values = field(default_factory=dict)
    """What variables are known to hold. The claims and premises have these written out."""
    hypotheses: tuple[Hypothesis, ...] = ()

    @classmethod
    def of(cls, words: Vocabulary) -> Case:
        """Return the case at the start of the target's body."""
        ensures, requires = (words.clauses(words.itself, k) for k in ("ensures", "requires"))
        claims = tuple(part for each in ensures for part in operands(each, "&&"))
        return cls(words, cache(partial(LemmaIndex, words)), claims, ()).assuming(*requires)

    def showing(self, *claims: Expression) -> Case:
        return replace(self, claims=tuple(p for each in claims for p in operands(each, "&&")))

    def assuming(self, *premises: Expression) -> Case:
        parts = (part for each in premises for part in conjuncts(each) if part != nodes.TRUE)
        return replace(self, premises=tuple(terms.unique([*self.premises, *parts])))

    def declaring(self, variables: Mapping[str, Local]) -> Case:
        """Bring variables into scope. A premise that binds one of their names gets another."""
        words = self.words.declaring(variables)
        premises = (
            each if bound_variables(each).isdisjoint(variables) else words.written_out(each, {})
            for each in self.premises
        )
        return replace(self, words=words, premises=tuple(premises))

    def matching(self, subject: Expression, constructor: Referent, names: Sequence[str]) -> Case:
        """Return the case in which a constructor made the subject, of fields with these names."""
        words = self.words
        fields = dict(zip(names, words.names.lookup.field_types(constructor), strict=False))
        inner = self.declaring({n: Local(0, each) for n, each in fields.items() if n != "_"})
        parts = tuple(unspeakable(f"{at}") if n == "_" else Name(n) for at, n in enumerate(names))
        made = words.spelling.named(constructor) or Name(constructor.part)
        shape = Call(made, parts) if parts else made
        if not isinstance(subject, Name):
            return inner.assuming(terms.equal(subject, shape))
        known = replace(inner, values={subject.name: shape}, premises=())
        values = {name: known.written_out(each) for name, each in self.values.items()}
        inner = replace(known, values={**values, **known.values})
        inner = inner.showing(*map(known.written_out, self.claims))
        return inner.assuming(*map(known.written_out, self.premises))

    def new_arm(self, subject: Expression, constructor: Referent) -> tuple[str, Case]:
        """Return the start of a `case` for a constructor, and what holds inside it."""
        words, names = self.words, list[str]()
        declared = constructor.only and words.types.constructor(constructor.only, constructor.part)
        for each in declared.fields if declared else ():
            names.append(words.fresh(each.name if each.name[:1].isalpha() else _initial(each.type)))
            words = words.declaring({names[-1]: Local(0, UNKNOWN)})
        fields = f"({', '.join(names)})" if names else ""
        return f"case {constructor.part}{fields} =>", self.matching(subject, constructor, names)

    def written_out(self, term: Expression) -> Expression:
        """Put the known values in the place of their variables."""
        return self.words.written_out(term, self.values)

    def once(self, work: Callable[[Case], Result]) -> Result:
        """Return `work(self)`, which is done only the first time."""
        if work not in self._done:
            self._done[work] = work(self)
        return cast(Result, self._done[work])

    @cached_property
    def _done(self) -> dict[object, Any]:
        return {}

    @cached_property
    def known(self) -> list[Expression]:
        """The premises, and the conjuncts of the predicates among them."""
        known = list(self.premises)
        for premise in islice(known, _MOST_KNOWN):
            known += (part for part in conjuncts(self.words.unfolded(premise)) if part not in known)
        return known

    def new_pool(self) -> Pool:
        pool = Pool(self.words)
        for claim in self.claims:
            pool.add(claim, Place(), GOAL)
        for premise in self.premises if self.claims else ():
            pool.add(premise, Place(), PREMISE)
        pool.unfold()
        return pool

    @cached_property
    def pool(self) -> Pool:
        return self.new_pool()

    @cached_property
    def terms(self) -> list[Found]:
        """The terms that a hint can be about, those of the goal first."""
        small = (f for f in self.pool.found.values() if terms.size(f.term) <= _LARGEST_SUBJECT)
        return sorted((f for f in small if is_speakable(f.term)), key=lambda found: -found.weight)

    @cached_property
    def ground_terms(self) -> list[Found]:
        """Those that mention no bound variable."""
        ground = (found for found in self.terms if not found.place.around(found.term).binders)
        return [replace(found, place=found.place.around(found.term)) for found in ground]

    @cached_property
    def bounds(self) -> list[Expression]:
        """What is known of numbers and lengths."""
        naturals = (Name(n) for n, each in self.words.formals.items() if each.type.name == "nat")
        plain = (each for each in self.known if not terms.calls_or_quantifies(each))
        return [*(Binary("<=", ZERO, each) for each in naturals), *plain]

    def applied(self, hypothesis: Hypothesis) -> Application:
        return self.words.itself.given(hypothesis.values)

    def new_variable(self, *wanted: str) -> tuple[Name, Variable]:
        name = self.words.fresh(*wanted)
        return Name(name), Variable(name)

    def defined(self, term: Node) -> Iterator[Expression]:
        """Yield what must hold for a term to be well-formed, outside its branches and binders."""
        parts = [] if hasattr(term, "variables") else list(children(term))
        is_lazy = getattr(term, "operator", "") in ("&&", "||", "==>")
        for part in parts[:1] if is_lazy or isinstance(term, nodes.Conditional) else parts:
            yield from self.defined(part)
        match term:
            case nodes.Index(whole, (key,)) if self.words.kind_of(whole) in ("map", "imap"):
                yield from (
                    () if getattr(whole, "index", None) == key else [Binary("in", key, whole)]
                )
            case nodes.Index(whole, (at,)) | nodes.IndexUpdate(whole, at) if self.words.kind_of(
                whole
            ) in ("seq", "array"):
                yield from conjuncts(terms.within(ZERO, at, self.length_of(whole)))
            case nodes.Slice(whole, low, high):
                ends = [ZERO, *filter(None, (low, high)), self.length_of(whole)]
                yield from map(partial(Binary, "<="), ends, ends[1:])
            case Binary("/" | "%", _, divisor) if self.words.kind_of(divisor) == "int":
                yield Binary("!=", divisor, ZERO)
            case Call() if applied := self.words.applied(term):
                yield from preconditions(self.words, applied)

    def length_of(self, whole: Expression) -> Expression:
        match whole:
            case Binary("+", left, right):
                return plus(self.length_of(left), self.length_of(right))
            case nodes.Slice(source, low, high):
                return minus(high or self.length_of(source), low or ZERO)
            case nodes.IndexUpdate(source):
                return self.length_of(source)
            case nodes.Display(_, items):
                return terms.number(len(items))
        return self.words.size_of(whole) or nodes.Cardinality(whole)

    def lines(self, hints: Iterable[Hint]) -> list[Line]:
        """Write the hints that can apply here, each under the guards that it needs."""
        given = Place().assuming(*map(self.shortened, self.known))
        kept: list[Hint] = []
        for hint in (self._fitted(each) for each in hints if each.term not in self.known):
            if hint and is_speakable(hint.term) and not any(_covers(each, hint) for each in kept):
                kept.append(hint)
        return [hint.line(given) for hint in kept]

    def _fitted(self, hint: Hint) -> Hint | None:
        place = hint.place.around(hint.term)
        place = replace(place, guards=tuple(map(self._with_lengths, place.guards)))
        needs = [*hint.needs, *(self.defined(hint.term) if hint.keyword == "assert" else ())]
        needs = list(map(self._with_lengths, needs))
        if not all(possible(self.bounds, each) for each in (*place.guards, *needs)):
            return None
        guards, needed = (
            tuple(self.shortened(each) for each in group if not self.is_evident(each, known))
            for group, known in ((place.guards, ()), (terms.unique(needs), place.guards))
        )
        term, plainer = self.shortened(hint.term), tuple(map(self.shortened, hint.plainer))
        place = replace(place, guards=guards)
        return replace(hint, term=term, place=place, needs=needed, plainer=plainer)

    def _with_lengths(self, condition: Expression) -> Expression:
        """Write `|s[1..]|` as `|s| - 1`."""

        def step(node: Expression) -> Expression | None:
            if isinstance(node, nodes.Cardinality) and self.words.kind_of(node.operand) == "seq":
                return self.length_of(node.operand)
            return None

        return terms.transform(condition, step)

    def is_evident(self, condition: Expression, known: Sequence[Expression] = ()) -> bool:
        return condition in self.known or entails([*self.bounds, *known], condition)

    def folded(self, term: Expression) -> Expression:
        """Put variables in the place of their known values."""
        names = {value: Name(n) for n, value in self.values.items() if terms.size(value) > 1}
        return terms.transform(term, names.get)

    def shortened(self, term: Expression) -> Expression:
        """Return a term as it is to be written."""
        return rewrite(self.folded(term), self._with_type_arguments)

    def _with_type_arguments(self, node: Node) -> Node:
        """Give a call the target's type arguments of the same names, if Dafny cannot infer them."""
        words = self.words
        if not (isinstance(node, Call) and (applied := words.applied(node))):
            return node
        wanted = list(words.types.signature(applied.symbol).type_parameters)
        shown = {part.name for t in words.parameters(applied.symbol).values() for part in t.parts()}
        if shown.issuperset(wanted) or not words.types.generics(words.place).keys() >= {*wanted}:
            return node
        arguments = tuple(map(nodes.NamedType, wanted))
        return replace(node, callee=nodes.Instantiation(node.callee, arguments))


def _covers(one: Hint, other: Hint) -> bool:
    """Return whether one hint says the same as another, wherever that one applies."""
    if (one.keyword, one.term, one.place.binders) != (
        other.keyword,
        other.term,
        other.place.binders,
    ):
        return False
    known = (*other.place.guards, *other.needs)
    return all(each in known or entails(known, each) for each in (*one.place.guards, *one.needs))


def _initial(written: Node | None) -> str:
    name = getattr(written, "name", "x").rpartition(".")[2]
    return "n" if name == "int" else name[0].lower()


@dataclass(frozen=True)
class Hole:
    """Where the hints for a case go."""

    case: Case
    depth: int = 0


Outline = Sequence[Line | Hole]
"""The frame of a proof, such as a `match` with its cases."""
Rule = Callable[[Case], Iterable[Hint]]
