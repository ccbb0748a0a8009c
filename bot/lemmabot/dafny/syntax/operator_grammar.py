"""The grammar of operators and suffixes, around the atoms that `expression_grammar` reads."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.cursor import is_name
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.operators import LEVELS, UNMIXED, Precedence
from lemmabot.dafny.syntax.type_grammar import TypeGrammar


@dataclass(frozen=True)
class Place:
    """What may continue an expression here. Dafny's own grammar has the same switches."""

    lemma: bool = True
    """`Call(); more`. Off where a semicolon ends a statement."""
    function: bool = True
    """`x => more` and `x requires ...`. Off where `=>` or a clause may come next."""
    bitwise: bool = True
    """Off between the bars of `|s|`."""
    ordering: bool = True
    """`decreases to`. Off in parentheses, where it may stand between two whole lists."""


ENCLOSED = Place()
IN_STATEMENT = Place(lemma=False)
IN_CLAUSE = Place(lemma=False, function=False)


class OperatorGrammar(TypeGrammar, ABC):
    @abstractmethod
    def primary(self, place: Place) -> Expression: ...

    def expression(self, place: Place = ENCLOSED) -> Expression:
        first = self.position
        value = self.operation(Precedence.EQUIVALENCE, place)
        if place.ordering and (keyword := self._decreases_to()):
            after = self.operation(Precedence.EQUIVALENCE, place)
            value = self.placed(nodes.DecreasesTo(keyword, (value,), (after,)), first)
        if place.lemma and isinstance(value, nodes.Call) and self.accept(";"):
            call = self.placed(statements.CallStatement(value), first)
            with self.nested():
                return self.placed(nodes.StatementExpression(call, self.expression(place)), first)
        return value

    def _decreases_to(self) -> str | None:
        # `decreases to - from` is a clause about a variable named `to`, as 2.3 reads it.
        if self.peek() not in ("decreases", "nonincreases") or self.peek(1) != "to":
            return None
        if self.peek(2) in LEVELS and self.peek(2) != "|":
            return None
        self.position += 2
        return self.peek(-2)

    def operation(self, lowest: int, place: Place) -> Expression:
        first = self.position
        with self.nested():
            if lowest <= Precedence.LOGIC:
                self.accept("&&", "||")
            left = self._unary(place)
            previous = ""
            while (operator := self._next_operator(place)) and LEVELS[operator] >= lowest:
                level = LEVELS[operator]
                if level in UNMIXED and LEVELS.get(previous) == level and previous != operator:
                    self.fail(f"parentheses, to tell `{previous}` from `{operator}`")
                left = self.placed(self._continue(left, operator, place), first)
                previous = operator
        return left

    def arguments(self) -> tuple[Expression, ...]:
        return self.bracketed("(", self.argument, ")")

    def argument(self, place: Place = ENCLOSED) -> Expression:
        first = self.position
        if name := self.label_before(":="):
            return self.placed(nodes.NamedArgument(name, self.expression()), first)
        return self.expression(place)

    def with_suffixes(self, value: Expression, first: int) -> Expression:
        while True:
            if self.peek() == "(":
                value = nodes.Call(value, self.arguments())
            elif self.accept("["):
                value = self._selection(value)
                self.expect("]")
            elif self.accept("."):
                value = self._after_dot(value, first)
            else:
                return value
            self.placed(value, first)

    def after_name(self, name: Expression, first: int) -> Expression:
        """Read what can follow only a name: type arguments, `#[depth]` and `@label(...)`."""
        is_prefix_call = self.accept("#")
        if types := self.type_arguments(in_expression=True):
            name = self.placed(nodes.Instantiation(name, types), first)
        if is_prefix_call:
            return self.placed(nodes.PrefixName(name, self.depth()), first)
        if self.peek() == "@" and self.tokens[self.position].start == name.end:
            self.advance()
            label = self.label()
            return self.placed(nodes.Call(name, self.arguments(), label), first)
        return name

    def depth(self) -> Expression:
        self.expect("[")
        depth = self.expression()
        self.expect("]")
        return depth

    def _next_operator(self, place: Place) -> str | None:
        text = self.peek()
        if text in ("<", ">", "!") and self.at_joined(text, text):
            return text * 2
        if text not in LEVELS or (LEVELS[text] == Precedence.BITWISE and not place.bitwise):
            return None
        return text

    def _skip_operator(self, operator: str) -> None:
        self.position += 1 if self.peek() == operator else 2

    def _continue(self, left: Expression, operator: str, place: Place) -> Expression:
        level = LEVELS[operator]
        if level == Precedence.RELATION:
            return self._comparisons(left, place)
        self._skip_operator(operator)
        if level == Precedence.CONVERSION:
            return nodes.Conversion(operator, left, self.type(in_expression=True))
        right_level = level if operator == "==>" else level + 1
        return nodes.Binary(operator, left, self.operation(right_level, place))

    def _comparisons(self, left: Expression, place: Place) -> Expression:
        operands, operators = [left], []
        while (operator := self._next_operator(place)) and LEVELS[operator] == Precedence.RELATION:
            self._skip_operator(operator)
            if len(operands) == 1 and self.accept("#"):
                depth = self.depth()
                right = self.operation(Precedence.SHIFT, place)
                return nodes.PrefixEquality(operator, depth, left, right)
            operators.append(operator)
            operands.append(self.operation(Precedence.SHIFT, place))
        if len(operators) == 1:
            return nodes.Binary(operators[0], *operands)
        return nodes.Chain(tuple(operands), tuple(operators))

    def _unary(self, place: Place) -> Expression:
        first = self.position
        operator = self.accept("-", "!", "~")
        if not operator:
            return self.primary(place)
        with self.nested():
            return self.placed(nodes.Unary(operator, self._unary(place)), first)

    def _selection(self, collection: Expression) -> Expression:
        index = None if self.peek() == ".." else self.expression()
        if self.accept("..") or index is None:
            return nodes.Slice(collection, index, None if self.peek() == "]" else self.expression())
        if self.accept(":="):
            return nodes.IndexUpdate(collection, index, self.expression())
        if self.peek() == ":":
            lengths = [index]
            while self.accept(":") and self.peek() != "]":
                lengths.append(self.expression())
            return nodes.Split(collection, tuple(lengths), keeps_rest=self.peek(-1) == ":")
        others = self.separated(self.expression) if self.accept(",") else ()
        return nodes.Index(collection, (index, *others))

    def _after_dot(self, receiver: Expression, first: int) -> Expression:
        if self.peek() == "(":
            return nodes.FieldUpdate(receiver, self.bracketed("(", self._field_update, ")"))
        text = self.peek()
        if not (is_name(text) or text in ("requires", "reads") or text[:1].isdigit()):
            self.fail("a member's name")
        # The `0.1` of `pair.0.1` is lexed as one number.
        start, end = self.tokens[first].start, self.tokens[self.position].start - 1
        for name in self.advance().split("."):
            end += 1 + len(name)
            receiver = nodes.Member(receiver, name, start=start, end=end)
        return self.after_name(receiver, first)

    def _field_update(self) -> nodes.NamedArgument:
        update = self.argument()
        return update if isinstance(update, nodes.NamedArgument) else self.fail("`:=`")
