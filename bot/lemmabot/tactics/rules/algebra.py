"""State how a recursive function treats two values that are joined, or one that is updated."""

from collections.abc import Iterator, Sequence
from itertools import product

from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Cardinality, Expression, Name
from lemmabot.dafny.syntax.scopes import fresh_name
from lemmabot.dafny.syntax.walk import children
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.terms import equal
from lemmabot.tactics.rules.sequences import End, ends_taken
from lemmabot.tactics.rules.statement import Statement, parameter_types


def is_join(words: Vocabulary, function: Symbol) -> bool:
    """Return whether it makes one value of a datatype from two, as appending lists does."""
    result = words.types.read(words.types.signature(function).results[0].type, function)
    return list(words.parameters(function).values()) == [result] * 2 and bool(
        words.constructors(result)
    )


def of_a_join(words: Vocabulary, function: Symbol) -> Iterator[Statement]:
    """State `F(a, Nil) == a` and `F(F(a, b), c) == F(a, F(b, c))`."""
    if not is_join(words, function):
        return
    joined, (datatype, _) = words.call(words.generic(function)), words.parameters(function).values()
    a, b, c = map(Name, "abc")

    def like(*parts: Expression) -> Expression:
        return _like(joined, parts)

    for empty in filter(None, map(words.spelling.named, words.constructors(datatype))):
        if not words.spelling.constructors[empty].fields:
            yield Statement(
                function, "Identity", {"a": datatype.text}, (), equal(like(a, empty), a)
            )
    regrouped = equal(like(like(a, b), c), like(a, like(b, c)))
    yield Statement(function, "Associates", dict.fromkeys("abc", datatype.text), (), regrouped)


def distribution(case: Case, function: Symbol) -> Iterator[Statement]:
    """State `F(a + b) == F(a) + F(b)`, with the operator and the order of F's own step.

    Of a fold, state `F(a + b, state) == F(b, F(a, state))`.
    """
    words, own = case.words, case.words.generic(function)
    step = _step(words, function)
    for name, join, end in _joins(case, function):
        halves = [Name(fresh_name(each, own.values)) for each in ("a", "b")]
        calls = [own.given({name: each}) for each in (*halves, _like(join, halves))]
        *parts, whole = map(words.call, calls)
        result = words.type_of(whole)
        kind, operator = words.types.base(result).name, getattr(step, "operator", "+")
        if step and (kind == "seq" or words.constructors(result)):
            operands = getattr(step, "arguments", None) or list(children(step))
            is_reversed = _is_call_of(words, operands[0], function) != (end is End.BACK)
            parts = parts[::-1] if is_reversed else parts
        types = parameter_types(words, function)
        types = dict.fromkeys((half.name for half in halves), types.pop(name)) | types
        states = [n for n, each in words.parameters(function).items() if each == result]
        for state in [each for each in states if each != name and not is_join(words, function)][:1]:
            earlier, later = calls[:2] if end is End.FRONT else calls[1::-1]
            later = later.given({state: words.call(earlier)})
            requires = _requires(words, earlier, later, calls[2])
            yield Statement(function, "InTurn", types, requires, equal(whole, words.call(later)))
        if kind == "bool" or operator in ("+", "*"):
            total = Binary("&&" if kind == "bool" else operator, *parts)
            claim = equal(whole, _like(join, parts) if words.constructors(result) else total)
            yield Statement(function, "Distributes", types, _requires(words, *calls), claim)


def of_an_update(case: Case, function: Symbol) -> Iterator[Statement]:
    """State `F(s[i := x]) == F(s) - F([s[i]]) + F([x])`, if the goal has such a call."""
    words, own = case.words, case.words.generic(function)
    for name in _updated(case, function, "seq") if words.kind_of(words.call(own)) == "int" else ():
        whole, (index, item) = Name(name), (Name(fresh_name(n, own.values)) for n in "ix")
        rows = [terms.singleton("seq", each) for each in (terms.at(whole, index), item)]
        parts = [own.given({name: s}) for s in (nodes.IndexUpdate(whole, index, item), *rows)]
        after, lost, gained = map(words.call, parts)
        claim = equal(after, Binary("+", Binary("-", words.call(own), lost), gained))
        element = words.types.element(words.parameters(function)[name])
        types = {**parameter_types(words, function), index.name: "int", item.name: element.text}
        inside = terms.within(terms.ZERO, index, Cardinality(whole))
        yield Statement(
            function, "OfUpdate", types, [inside, *_requires(words, own, *parts)], claim
        )


def of_another_key(case: Case, function: Symbol) -> Iterator[Statement]:
    """State `F(keys, m[k := v]) == F(keys, m)` for `k !in keys`, if the goal has such a call."""
    words, own, declared = case.words, case.words.generic(function), case.words.parameters(function)
    key, value = (Name(fresh_name(each, own.values)) for each in "kv")
    for name, keys in product(_updated(case, function, "map"), ends_taken(words, function)):
        written = (each.text for each in words.base(declared[name]).arguments)
        types = parameter_types(words, function) | dict(
            zip((key.name, value.name), written, strict=False)
        )
        after = own.given({name: nodes.IndexUpdate(Name(name), key, value)})
        requires = [Binary("!in", key, Name(keys)), *_requires(words, own, after)]
        claim = equal(words.call(after), words.call(own))
        yield Statement(function, "OfAnotherKey", types, requires, claim)


def _updated(case: Case, function: Symbol, kind: str) -> list[str]:
    """Return its parameters of that kind to which a call in sight passes an update."""
    updates = (pair for pair in _passed(case, function) if isinstance(pair[1], nodes.IndexUpdate))
    return terms.unique(name for name, value in updates if case.words.kind_of(value) == kind)


def _passed(case: Case, function: Symbol) -> Iterator[tuple[str, Expression]]:
    """Yield the arguments of its calls in sight, each after its parameter's name."""
    for applied in (case.words.applied(found.term) for found in case.terms):
        if applied and applied.symbol == function:
            yield from applied.values.items()


def _requires(words: Vocabulary, *calls: Application) -> list[Expression]:
    return terms.unique(clause for each in calls for clause in words.clauses(each, "requires"))


def _step(words: Vocabulary, function: Symbol) -> Expression | None:
    """Return the operation that it applies to the result of its recursive call."""
    steps = (
        part
        for part in terms.subexpressions(words.body(words.generic(function)) or nodes.TRUE)
        if isinstance(part, Binary | Call) and not _is_call_of(words, part, function)
        if any(_is_call_of(words, child, function) for child in children(part))
    )
    return next(steps, None)


def _is_call_of(words: Vocabulary, term: nodes.Node, function: Symbol) -> bool:
    return getattr(words.applied(term), "symbol", None) == function


def _joins(case: Case, function: Symbol) -> Iterator[tuple[str, Call | None, End]]:
    """Yield a parameter that two values are joined for: by `+`, or by a call like the one given."""
    words = case.words
    if len(ends := ends_taken(words, function)) == 1:
        yield from ((name, None, end) for name, end in ends.items())
    for name, value in _passed(case, function):
        inner = words.applied(value)
        if isinstance(value, Call) and inner and is_join(words, inner.symbol):
            yield name, value, End.FRONT
            return


def _like(join: Call | None, parts: Sequence[Expression]) -> Expression:
    return Call(join.callee, tuple(parts)) if join else Binary("+", *parts)
