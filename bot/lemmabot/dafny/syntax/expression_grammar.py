"""The grammar of atoms, of expressions that run on to the right, and of clauses."""

from abc import abstractmethod
from collections.abc import Callable, Container
from dataclasses import replace

from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.cursor import END, Item, is_label, is_name
from lemmabot.dafny.syntax.nodes import AttributeNode, ClauseNode, Expression, Statement, Variable
from lemmabot.dafny.syntax.operator_grammar import IN_CLAUSE, IN_STATEMENT, OperatorGrammar, Place
from lemmabot.dafny.syntax.operators import LEVELS
from lemmabot.dafny.syntax.type_grammar import literal_kind

CLAUSE_KEYWORDS = frozenset({"requires", "ensures", "invariant", "decreases", "modifies", "reads"})

_BUILTINS = frozenset({"fresh", "unchanged", "allocated", "multiset", "seq"})
_NOT_AN_OPERAND = (frozenset(LEVELS) - {"-", "|", "&&", "||"}) | CLAUSE_KEYWORDS
_NOT_AN_OPERAND |= {END, ")", "]", "}", ",", ";", "..", ":", ":=", ":|", "then", "else"}

Domain = tuple[tuple[Variable, ...], Expression | None, tuple[AttributeNode, ...]]


def starts_operand(text: str) -> bool:
    """Return whether an expression can start with it. After `expect`, that makes a statement."""
    return text not in _NOT_AN_OPERAND


class ExpressionGrammar(OperatorGrammar):
    @abstractmethod
    def statement(self) -> Statement: ...

    @abstractmethod
    def forall_statement(self, domain: Domain) -> statements.Forall: ...

    def primary(self, place: Place) -> Expression:
        first = self.position
        if endless := self._endless(place):
            return self.placed(endless, first)
        if self.peek() == "(":
            atom = self._parenthesized()
        elif is_name(self.peek()) and self.peek() not in _BUILTINS:
            atom = self.after_name(self.placed(nodes.Name(self.advance()), first), first)
        else:
            atom = self.placed(self._atom(), first)
        return self.with_suffixes(atom, first)

    def attributes(self) -> tuple[AttributeNode, ...]:
        found = []
        while self.peek() == "{:":
            first = self.position
            self.advance()
            name = self.advance()
            arguments = () if self.peek() == "}" else self.separated(self.expression)
            self.expect("}")
            found.append(self.placed(AttributeNode(name, arguments), first))
        return tuple(found)

    def clauses(self, keywords: Container[str], place: Place = IN_CLAUSE) -> tuple[ClauseNode, ...]:
        found = []
        while self.peek(1 if self.peek() == "free" else 0) in keywords:
            found.append(self.clause(place))
            self.accept(";")
        return tuple(found)

    def frame(self, place: Place = IN_CLAUSE) -> Expression:
        first = self.position
        if self.at_joined("*", "*"):
            self.position += 2
            return self.placed(nodes.Name("**"), first)
        owner = None if self.peek() == "`" else self.wild(place)
        if owner is None or self.peek() == "`":
            self.advance()
            return self.placed(nodes.FieldFrame(owner, self.label()), first)
        return owner

    def wild(self, place: Place) -> Expression:
        first = self.position
        return self.placed(nodes.Wildcard(), first) if self.accept("*") else self.expression(place)

    def guard(self, place: Place) -> Expression:
        first = self.position
        if self.peek() == "(" and self.peek(1) == "*":
            return self.bracketed("(", lambda: self.wild(place), ")")[0]
        if not (is_name(self.peek()) and self.peek(1) in (":", ",", ":|", "{:")):
            return self.wild(place)
        variables, attributes = self.separated(self.variable), self.attributes()
        self.expect(":|")
        return self.placed(nodes.BindingGuard(variables, self.expression(place), attributes), first)

    def domain(self, place: Place) -> Domain:
        variables = [self._quantified_variable(place)]
        while self.peek() == "," and (variables[-1].range is None or self._at_another_variable()):
            self.advance()
            variables.append(self._quantified_variable(place))
        last = variables.pop()
        return (*variables, replace(last, range=None, attributes=())), last.range, last.attributes

    def cases(self, case: Callable[[], Item]) -> tuple[Item, ...]:
        braced = self.accept("{")
        found = []
        while self.peek() == "case":
            found.append(case())
        if braced:
            self.expect("}")
        return tuple(found)

    def at_proof_statement(self) -> bool:
        """Return whether a statement that may also stand in an expression starts here."""
        word, following = self.peek(), self.peek(1)
        if word in ("reveal", "hide"):
            return is_label(following) or following in ("this", "*")
        if word == "expect":
            return starts_operand(following)
        return word in ("assert", "assume", "calc")

    def clause(self, place: Place) -> ClauseNode:
        first = self.position
        free = bool(self.accept("free"))
        keyword, attributes = self.advance(), self.attributes()
        label = self.label_before(":") if keyword == "requires" else None
        if keyword in ("decreases", "modifies", "reads"):
            expressions = self.separated(lambda: self.frame(place))
        else:
            expressions = (self.expression(place),)
        return self.placed(ClauseNode(keyword, expressions, attributes, label, free), first)

    def _endless(self, place: Place) -> Expression | None:
        word = self.peek()
        if place.function and self._at_lambda():
            return self._lambda(place)
        if word == "if":
            return self._conditional(place)
        if word == "match":
            self.advance()
            attributes, subject = self.attributes(), self.expression(place)
            return nodes.Match(subject, self.cases(lambda: self._case(place)), attributes)
        if word in ("forall", "exists"):
            return self._quantifier(replace(place, bitwise=True))
        if word in ("set", "iset", "map", "imap") and is_name(self.peek(1)):
            return self._comprehension(place)
        if word in ("var", "ghost", ":-"):
            return self._let(place)
        if self.at_proof_statement():
            return nodes.StatementExpression(self.statement(), self.expression(place))
        return None

    def _atom(self) -> Expression:
        word = self.peek()
        if literal_kind(word) or word == ".":
            return self.literal()
        if self.accept("this"):
            return nodes.Name(word)
        if self.accept("|"):
            operand = self.expression(Place(bitwise=False))
            self.expect("|")
            return nodes.Cardinality(operand)
        if word == "[":
            return nodes.Display("seq", self.bracketed("[", self.expression, "]"))
        if word == "{" or (word in ("iset", "multiset") and self.peek(1) == "{"):
            kind = self.accept("iset", "multiset") or "set"
            return nodes.Display(kind, self.bracketed("{", self.expression, "}"))
        if self.accept("map", "imap"):
            return nodes.MapDisplay(word, self.bracketed("[", self._map_entry, "]"))
        if not self.accept("old", *_BUILTINS):
            self.fail("an expression")
        types = self.type_arguments(in_expression=False)
        label = self.label() if self.accept("@") else None
        arguments = self.bracketed("(", lambda: self.frame(Place()), ")")
        if word != "old":
            return nodes.Builtin(word, arguments, label, types)
        return nodes.Old(arguments[0], label) if len(arguments) == 1 else self.fail("one value")

    def _map_entry(self) -> nodes.MapEntry:
        first = self.position
        key = self.expression()
        self.expect(":=")
        return self.placed(nodes.MapEntry(key, self.expression()), first)

    def _parenthesized(self) -> Expression:
        first = self.position
        self.advance()
        is_empty = self.peek() in (")", "decreases", "nonincreases")
        items = () if is_empty else self.separated(self._tuple_item)
        ordering = self._ordering(items)
        self.expect(")")
        if ordering:
            return self.placed(ordering, first)
        if len(items) == 1 and not isinstance(items[0], nodes.GhostArgument | nodes.NamedArgument):
            return items[0]
        return self.placed(nodes.Display("tuple", items), first)

    def _tuple_item(self) -> Expression:
        first = self.position
        if self.peek(1) != "var" and self.accept("ghost"):
            return self.placed(nodes.GhostArgument(self.argument()), first)
        return self.argument(Place(ordering=False))

    def _ordering(self, before: tuple[Expression, ...]) -> Expression | None:
        keyword = self.accept("decreases", "nonincreases")
        if not keyword:
            return None
        self.expect("to")
        after = () if self.peek() == ")" else self.separated(self.expression)
        return nodes.DecreasesTo(keyword, before, after)

    def _at_lambda(self) -> bool:
        ahead = 1
        if self.peek() == "(":
            while is_name(self.peek(ahead)):
                if self.peek(ahead + 1) == ":":
                    return True
                ahead += 2 if self.peek(ahead + 1) == "," else 1
            if self.peek(ahead) != ")":
                return False
            ahead += 1
        elif not is_name(self.peek()):
            return False
        return self.peek(ahead) in ("=>", "reads", "requires")

    def _lambda(self, place: Place) -> Expression:
        first = self.position
        if self.peek() == "(":
            variables = self.bracketed("(", self.variable, ")")
        else:
            variables = (self.placed(Variable(self.name()), first),)
        clauses = self.clauses(("reads", "requires"), Place(function=False))
        self.expect("=>")
        return nodes.Lambda(variables, self.expression(place), clauses)

    def _conditional(self, place: Place) -> Expression:
        self.advance()
        condition = self.guard(Place())
        self.expect("then")
        then = self.expression()
        self.expect("else")
        return nodes.Conditional(condition, then, self.expression(place))

    def _case(self, place: Place) -> nodes.MatchCase:
        first = self.position
        self.advance()
        attributes, pattern = self.attributes(), self.case_pattern()
        self.expect("=>")
        return self.placed(nodes.MatchCase(pattern, self.expression(place), attributes), first)

    def _quantifier(self, place: Place) -> Expression:
        first = self.position
        kind = self.advance()
        variables, condition, attributes = domain = self.domain(Place())
        if kind == "forall" and self.peek() in ("ensures", "{"):
            statement = self.placed(self.forall_statement(domain), first)
            return nodes.StatementExpression(statement, self.expression(place))
        self.expect("::")
        return nodes.Quantifier(kind, variables, condition, self.expression(place), attributes)

    def _comprehension(self, place: Place) -> Expression:
        kind = self.advance()
        if kind in ("set", "iset"):
            variables, condition, attributes = self.domain(place)
            term = self.expression(place) if self.accept("::") else None
            return nodes.SetComprehension(kind, variables, condition, term, attributes)
        variables, condition, attributes = self.domain(Place())
        self.expect("::")
        key, value = None, self.expression(place)
        if self.accept(":="):
            key, value = value, self.expression(place)
        return nodes.MapComprehension(kind, variables, condition, key, value, attributes)

    def _quantified_variable(self, place: Place) -> Variable:
        first = self.position
        variable = self.variable()
        domain = None
        if self.at_joined("<", "-"):
            self.position += 2
            domain = self.expression(replace(place, bitwise=False))
        attributes = self.attributes()
        condition = self.expression(place) if self.accept("|") else None
        quantified = Variable(variable.name, variable.type, domain, attributes, condition)
        return self.placed(quantified, first)

    def _at_another_variable(self) -> bool:
        """Return whether a comma after a range leads to one more bound variable.

        In `F(set x | P(x), y)` it does not: only Dafny 4 reads y as one, and then refuses it.
        """
        ahead = 0
        while self.peek(ahead) == "," and is_name(self.peek(ahead + 1)):
            ahead += 2
        from_arrow = (self.peek(ahead), self.peek(ahead + 1)) == ("<", "-")
        return ahead > 0 and (
            from_arrow or self.peek(ahead) in (":", "|", "::", "{:", "ensures", "{")
        )

    def _let(self, place: Place) -> Expression:
        ghost = bool(self.accept("ghost"))
        patterns = self.separated(self.declared_pattern) if self.accept("var") else ()
        attributes = self.attributes()
        operator = self.expect(":=", ":|", ":-")
        values = self.separated(lambda: self.expression(IN_STATEMENT))
        self.expect(";")
        return nodes.Let(patterns, operator, values, self.expression(place), ghost, attributes)
