"""Find where a datatype's new constructor or field weakens a contract that reads as before.

`ensures !r.Err?` promised `Ok` until the type gained `Pending`. `exists c: Cmd :: ...` has one more
candidate, and `a != b` may now hold through a new field alone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from lemmabot.analysis.contracts import ComparableContract, is_predicate
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.projection import Projection
from lemmabot.analysis.resolver import Resolver, Scope, name_offset
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import UNKNOWN, ValueType, syntax_of
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.walk import children, conjuncts, walk

_NAMES = (nodes.Name, nodes.Member, nodes.Variable, nodes.ConstructorPattern)
_GIVEN, _DEMANDED, _BOTH = frozenset([True]), frozenset([False]), frozenset([True, False])
_Polarity = frozenset[bool]
"""True if callers gain when a formula holds, and False if they gain when it fails."""


class _Text(Resolver):
    """One declaration, with the types of its terms and bound variables."""

    def __init__(self, contract: ComparableContract, place: Symbol, version: int = -1) -> None:
        found = contract.analysis.names
        super().__init__(found.lookup, place)
        self.types: dict[int, ValueType] = {}
        self.syntax = syntax_of(found.table.versions(place)[version])
        self.declaration(self.syntax)

    def visit(self, node: Node, scope: Scope) -> ValueType:
        self.types[id(node)] = super().visit(node, scope)
        return self.types[id(node)]

    def quantify(
        self, variables: Sequence[nodes.Variable], around: Sequence[Node], scope: Scope
    ) -> None:
        super().quantify(variables, around, scope)
        self.types |= {id(each): scope[each.name].type for each in variables}

    def target(self, node: Node) -> Referent:
        node = node.callee if isinstance(node, nodes.Call) else node
        node = node.generic if isinstance(node, nodes.Instantiation) else node
        found = self.found.referents.get(name_offset(node)) if isinstance(node, _NAMES) else None
        return found or Referent()


class Loopholes:
    """Those of one contract. `produced` are the functions and fields that the change can choose."""

    def __init__(
        self, contract: ComparableContract, projection: Projection, produced: Collection[Symbol]
    ) -> None:
        self.in_results: set[Symbol] = set()
        """Types whose new case would meet a postcondition for free."""
        self.elsewhere: set[Symbol] = set()
        """Types that a quantifier ranges over, or whose values are said to differ."""
        self._shape, self._produced = projection.shape, produced
        self._graph, self._types = contract.analysis.dependencies, contract.analysis.types
        self._text = cache(lambda symbol: _Text(contract, symbol))
        self._seen: set[object] = set()
        self._ruled_out: dict[Symbol, dict[str, bool]] = defaultdict(dict)
        """The cases whose absence helps a postcondition; True if it can rule the case out."""
        results = frozenset(formal.name for formal in contract.syntax.results)
        for version in range(len(contract.lineage)):
            text = self._own = _Text(contract, contract.symbol, version)
            for clause in text.syntax.clauses:
                if clause.keyword.endswith("ensures"):
                    self._visit(clause.expressions[0], text, _GIVEN, results)
                elif clause.keyword.endswith("requires"):
                    self._visit(clause.expressions[0], text, _DEMANDED, None)
        for datatype, tested in self._ruled_out.items():
            cases = {case.name for case in self._types.signature(datatype).constructors}
            left = len(cases - self._shape(datatype).cases - tested.keys())
            if left == 0 or (left == 1 and any(tested.values())):
                self.in_results.add(datatype)

    def _visit(
        self, node: Node, text: _Text, polarity: _Polarity, outputs: frozenset[str] | None
    ) -> None:
        """Note a formula's loopholes. `outputs` hold results; None in a precondition."""
        if outputs is not None and self._mentions(node, text, outputs):
            outputs |= {each.name for each in _bound_by(node)}
            self._note_output(node, text, polarity, outputs)
        elif isinstance(node, nodes.Call):
            self._enter(text.target(node), polarity, is_output=False)
        if isinstance(node, nodes.SetComprehension | nodes.MapComprehension) or (
            isinstance(node, nodes.Quantifier) and (node.kind == "exists") in polarity
        ):
            self._note_range(node, text)
        for part, sign in _parts(node, polarity):
            self._visit(part, text, sign, outputs)

    def _note_output(
        self, node: Node, text: _Text, polarity: _Polarity, outputs: frozenset[str]
    ) -> None:
        """Note what a formula that mentions a result asks of that result's constructor."""
        match node:
            case nodes.Binary("==>", left, right) if _is_about_fields(left, right):
                self._note_test(left, text, _flipped(polarity), says_more=False)
            case nodes.Binary("==" | "!=" | "!in" as operator, left, right):
                for side in (left, right):
                    self._note_test(
                        side, text, polarity if operator == "==" else _flipped(polarity)
                    )
                if operator != "==" and True in polarity:
                    held = self._held(text.types.get(id(left), UNKNOWN))
                    self.elsewhere.update(each for each in held if self._shape(each).fields)
            case nodes.Member(_, name) if name.endswith("?"):
                self._note_test(node, text, polarity)
            case nodes.Match(subject, cases) if self._mentions(subject, text, outputs):
                self._note_arms(cases, text, polarity)
            case nodes.Call():
                self._enter(text.target(node), polarity, is_output=True)

    def _enter(self, callee: Referent, polarity: _Polarity, *, is_output: bool) -> None:
        for function in (s for s in callee.symbols if s.kind.is_function):
            text = self._text(function)
            is_formula = is_predicate(function.declaration)
            key = (function, polarity, is_output)
            if isinstance(text.syntax.body, Expression) and key not in self._seen:
                self._seen.add(key)
                inputs = frozenset(["this", *(formal.name for formal in text.syntax.parameters)])
                outputs = inputs if is_output and is_formula else None
                self._visit(text.syntax.body, text, polarity if is_formula else _BOTH, outputs)

    def _mentions(self, node: Node, text: _Text, outputs: frozenset[str]) -> bool:
        return any(
            (isinstance(part, nodes.Name) and part.name in outputs)
            or any(symbol in self._produced for symbol in text.target(part).symbols)
            for part in walk(node)
        )

    def _note_test(
        self, test: Node, text: _Text, polarity: _Polarity, *, says_more: bool = True
    ) -> None:
        found = text.target(test)
        datatype, case = found.only, found.part.removesuffix("?")
        if not datatype or not self._shape(datatype).cases:
            return
        if case in self._shape(datatype).cases:
            if True in polarity:
                self.in_results.add(datatype)
        elif False in polarity and self._types.constructor(datatype, case):
            tested = self._ruled_out[datatype]
            tested[case] = tested.get(case, False) or says_more

    def _note_arms(
        self, cases: Sequence[nodes.MatchCase], text: _Text, polarity: _Polarity
    ) -> None:
        """Note a `match` that lets a new case off. A predicate may define it like any other."""
        lenient = [nodes.TRUE if each else nodes.FALSE for each in polarity]
        named = [[text.target(part) for part in walk(case.pattern)] for case in cases]
        datatypes = {found.only for row in named for found in row if found.only}
        for datatype in (each for each in datatypes if self._shape(each).cases):
            new = self._shape(datatype).cases
            arms = [c for c, row in zip(cases, named, strict=True) if {f.part for f in row} & new]
            if text is self._own or any(arm.body in lenient for arm in arms or cases[-1:]):
                self.in_results.add(datatype)

    def _note_range(
        self, node: nodes.Quantifier | nodes.SetComprehension | nodes.MapComprehension, text: _Text
    ) -> None:
        limited = {
            operand
            for part in walk(node)
            if isinstance(part, nodes.Binary) and part.operator in ("in", "<", "<=", "==")
            for operand in (part.left, *[part.right] * (part.operator[0] == "<"))
            if isinstance(operand, nodes.Name)
        }
        for variable in node.variables:
            if variable.domain or nodes.Name(variable.name) in limited:
                continue
            held = self._held(found := text.types.get(id(variable), UNKNOWN))
            if found == UNKNOWN:
                named = (symbol for part in walk(node) for symbol in text.target(part).symbols)
                held = self._graph.closure(named, Edge.VALUE)
            self.elsewhere.update(each for each in held if self._shape(each).cases)

    def _held(self, found: ValueType) -> list[Symbol]:
        return self._graph.closure((t.symbol for t in found.parts() if t.symbol), Edge.VALUE)


def _parts(node: Node, polarity: _Polarity) -> Iterable[tuple[Node, _Polarity]]:
    """Return the parts of a formula, each with its polarity."""
    match node:
        case nodes.Unary("!", operand):
            return [(operand, _flipped(polarity))]
        case nodes.Binary("&&" | "||", left, right):
            return [(left, polarity), (right, polarity)]
        case nodes.Binary("==>", left, right) if _is_about_fields(left, right):
            return [(right, polarity)]
        case nodes.Binary("==>", left, right) | nodes.Binary("<==", right, left):
            return [(left, _flipped(polarity)), (right, polarity)]
        case nodes.Conditional(test, then, otherwise):
            return [(test, _BOTH), (then, polarity), (otherwise, polarity)]
        case nodes.Let(_, _, values, body):
            return [*((value, _BOTH) for value in values), (body, polarity)]
        case nodes.Match(subject, cases):
            return [(subject, _BOTH), *((case.body, polarity) for case in cases)]
        case nodes.Quantifier(kind, _, condition, body):
            guard = polarity if kind == "exists" else _flipped(polarity)
            return [(body, polarity), *([(condition, guard)] if condition else [])]
    return [(part, _BOTH) for part in children(node)]


def _flipped(polarity: _Polarity) -> _Polarity:
    return frozenset(not each for each in polarity)


def _bound_by(node: Node) -> Iterable[nodes.Variable | nodes.ConstructorPattern]:
    binders: Iterable[Node] = getattr(node, "variables", getattr(node, "patterns", ()))
    if isinstance(node, nodes.Match):
        binders = (case.pattern for case in node.cases)
    kinds = (nodes.Variable, nodes.ConstructorPattern)
    return (part for binder in binders for part in walk(binder) if isinstance(part, kinds))


def _is_about_fields(test: Expression, consequence: Expression) -> bool:
    """Return whether it has the form `r.Ok? ==> r.value > 0`, which rules no case out."""
    return isinstance(test, nodes.Member) and all(
        test.receiver in walk(part) for part in conjuncts(consequence)
    )
