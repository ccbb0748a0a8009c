"""The grammar of statements. A loop or `forall` without a body is read, and keeps `body=None`."""

from collections.abc import Callable

from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.cursor import END, is_name
from lemmabot.dafny.syntax.expression_grammar import Domain, ExpressionGrammar
from lemmabot.dafny.syntax.nodes import AttributeNode, Expression, Statement
from lemmabot.dafny.syntax.operator_grammar import ENCLOSED, IN_CLAUSE, IN_STATEMENT, Place
from lemmabot.dafny.syntax.statements import Block

_LOOP_CLAUSES = ("invariant", "decreases", "modifies")
_CALC_OPERATORS = ("==", "!=", "<", "<=", ">", ">=", "<==>", "==>", "<==")
_ASSIGNMENTS = (":=", ":|", ":-")
_STATEMENT_STARTS = (nodes.Name, nodes.Member, nodes.Index, nodes.Call, nodes.Slice)
_LEFT_SIDE = Place(lemma=False, function=False, bitwise=False)

_RightSide = tuple[str | None, tuple[Expression, ...], tuple[AttributeNode, ...]]


class StatementGrammar(ExpressionGrammar):
    def block(self) -> Block:
        first = self.position
        self.expect("{")
        inside = self._statements()
        self.expect("}")
        return self.placed(Block(inside), first)

    def statement(self) -> Statement:
        first = self.position
        with self.nested():
            return self.placed(self._rule()(), first)

    def at_attribute(self) -> AttributeNode:
        first = self.position
        name = self.expect("@") + self.name()
        arguments = self.arguments() if self.peek() == "(" else ()
        return self.placed(AttributeNode(name, arguments), first)

    def forall_statement(self, domain: Domain) -> statements.Forall:
        variables, condition, attributes = domain
        clauses = self.clauses(("ensures",), IN_STATEMENT)
        return statements.Forall(variables, condition, clauses, self._optional_block(), attributes)

    def _rule(self) -> Callable[[], Statement]:
        word, following = self.peek(), self.peek(1)
        if self.at_proof_statement():
            return {"calc": self._calc, "reveal": self._command, "hide": self._command}.get(
                word, self._assertion
            )
        if word == "for" and (is_name(following) or following == "{:"):
            return self._for
        if word == "continue" and (is_name(following) or following in (";", "{:")):
            return self._jump
        if word == "opaque" and following in ("{", "ensures", "modifies"):
            return self._opaque
        return {
            "{": self.block,
            **dict.fromkeys(("var", "ghost"), self._declaration),
            **dict.fromkeys(("return", "yield", "print"), self._command),
            **dict.fromkeys(("new", "..."), self._marker),
            "if": self._if,
            "while": self._while,
            "match": self._match,
            "forall": self._forall,
            "break": self._jump,
            "label": self._labelled,
            "modify": self._modify,
            "@": lambda: statements.Attributed(self.at_attribute(), self.statement()),
        }.get(word, self._update)

    def _statements(self) -> tuple[Statement, ...]:
        found = []
        while self.peek() not in ("}", "case", END):
            found.append(self.statement())
        return tuple(found)

    def _optional_block(self) -> Block | None:
        return self.block() if self.peek() == "{" else None

    def _proof_or_semicolon(self) -> Block | None:
        return self.block() if self.expect(";", "by") == "by" else None

    def _skeleton_or(self, otherwise: Callable[[], Expression]) -> Expression:
        """Read the `...` by which a refinement inherits a part, or else the part itself."""
        first = self.position
        return self.placed(nodes.Name("..."), first) if self.accept("...") else otherwise()

    def _marker(self) -> Statement:
        text = self.advance()
        self.expect(";")
        return statements.Marker(text)

    def _labelled(self) -> Statement:
        self.advance()
        label = self.label()
        self.expect(":")
        is_last = self.peek() in ("}", "case")
        inner = self.placed(Block(), self.position) if is_last else self.statement()
        return statements.Labelled(label, inner)

    def _jump(self) -> Statement:
        words, attributes = [self.advance()], self.attributes()
        while self.peek() == "break" or self.at_label():
            words.append(self.advance())
        self.expect(";")
        return statements.Jump(tuple(words), attributes)

    def _command(self) -> Statement:
        keyword, attributes = self.advance(), list(self.attributes())
        values = () if self.peek() == ";" else self.separated(lambda: self._value(attributes))
        self.expect(";")
        return statements.Command(keyword, values, tuple(attributes))

    def _assertion(self) -> Statement:
        keyword, attributes, label = self.advance(), self.attributes(), self.label_before(":")
        condition = self._skeleton_or(lambda: self.expression(IN_STATEMENT))
        message = self.expression(IN_STATEMENT) if self.accept(",") else None
        proof = self._proof_or_semicolon()
        return statements.Assertion(keyword, condition, attributes, label, message, proof)

    def _declaration(self) -> Statement:
        ghost = bool(self.accept("ghost"))
        self.expect("var")
        early: list[AttributeNode] = []

        def pattern() -> nodes.Pattern:
            early.extend(self.attributes())
            return self.declared_pattern()

        patterns = self.separated(pattern)
        early += self.attributes()
        operator = self.accept(*_ASSIGNMENTS)
        keyword, values, late = self._right_side(operator) if operator else (None, (), ())
        proof = self._proof_or_semicolon()
        attributes = (*early, *late)
        return statements.Declare(patterns, operator, values, ghost, keyword, attributes, proof)

    def _update(self) -> Statement:
        first = self.position
        targets = () if self.peek() == ":-" else self.separated(lambda: self.primary(_LEFT_SIDE))
        if not all(isinstance(target, _STATEMENT_STARTS) for target in targets):
            self.position = first
            self.fail("a statement")
        if len(targets) == 1 and self.peek() not in _ASSIGNMENTS:
            attributes = self.attributes()
            return statements.CallStatement(targets[0], attributes, self._proof_or_semicolon())
        operator = self.expect(*_ASSIGNMENTS)
        keyword, values, attributes = self._right_side(operator)
        proof = self._proof_or_semicolon()
        return statements.Assign(targets, operator, values, keyword, attributes, proof)

    def _right_side(self, operator: str) -> _RightSide:
        keywords = {":=": (), ":|": ("assume",), ":-": ("assume", "assert", "expect")}[operator]
        keyword = self.accept(*keywords)
        attributes = list(self.attributes())
        values = self.separated(lambda: self._value(attributes))
        return keyword, values, tuple(attributes)

    def _value(self, attributes: list[AttributeNode]) -> Expression:
        """One right-hand side. The attributes that follow it are added to the statement's."""
        first = self.position
        value = self.placed(self._new(), first) if self.accept("new") else self.wild(IN_STATEMENT)
        attributes += self.attributes()
        return value

    def _new(self) -> Expression:
        allocated = None if self.peek() == "[" else self.type()
        sizes = self.bracketed("[", self.expression, "]") if self.peek() == "[" else None
        arguments = self.arguments() if self.peek() == "(" else None
        elements = self.bracketed("[", self.expression, "]") if self.peek() == "[" else None
        return nodes.New(allocated, sizes, arguments, elements)

    def _at_cases(self) -> bool:
        return self.peek(1 if self.peek() == "{" else 0) == "case"

    def _guard(self) -> Expression:
        return self._skeleton_or(lambda: self.guard(ENCLOSED))

    def _if(self) -> Statement:
        self.advance()
        attributes = self.attributes()
        if self._at_cases():
            return statements.IfCase(self.cases(self._guarded_case), attributes)
        guard, then = self._guard(), self.block()
        otherwise: Statement | None = None
        if self.accept("else"):
            attributes += self.attributes()
            otherwise = self.statement() if self.peek() == "if" else self.block()
        return statements.If(guard, then, otherwise, attributes)

    def _case_body(self) -> Block:
        self.expect("=>")
        first = self.position
        return self.placed(Block(self._statements()), first)

    def _guarded_case(self) -> statements.GuardedCase:
        first = self.position
        self.advance()
        attributes, guard = self.attributes(), self.guard(Place(function=False))
        return self.placed(statements.GuardedCase(guard, self._case_body(), attributes), first)

    def _match(self) -> Statement:
        def case() -> statements.StatementCase:
            first = self.position
            self.advance()
            attributes, pattern = self.attributes(), self.case_pattern()
            found = statements.StatementCase(pattern, self._case_body(), attributes)
            return self.placed(found, first)

        self.advance()
        attributes, subject = self.attributes(), self.expression()
        return statements.MatchStatement(subject, self.cases(case), attributes)

    def _while(self) -> Statement:
        self.advance()
        attributes = self.attributes()
        if self._at_cases() or self.peek() in (*_LOOP_CLAUSES, "free"):
            clauses = self.clauses(_LOOP_CLAUSES, IN_STATEMENT)
            return statements.WhileCase(clauses, self.cases(self._guarded_case), attributes)
        guard, clauses = self._guard(), self.clauses(_LOOP_CLAUSES, IN_STATEMENT)
        first = self.position
        if self.accept("..."):
            self.accept(";")
            inherited = self.placed(statements.Marker("..."), first)
            body = self.placed(Block((inherited,)), first)
            return statements.While(guard, clauses, body, attributes)
        return statements.While(guard, clauses, self._optional_block(), attributes)

    def _for(self) -> Statement:
        self.advance()
        attributes, variable = self.attributes(), self.variable()
        self.expect(":=")
        start = self.expression(IN_CLAUSE)
        direction, limit = self.expect("to", "downto"), self.wild(IN_CLAUSE)
        clauses, body = self.clauses(_LOOP_CLAUSES, IN_STATEMENT), self._optional_block()
        return statements.For(variable, start, direction, limit, clauses, body, attributes)

    def _forall(self) -> Statement:
        self.advance()
        parenthesized = self.accept("(")
        domain = self.domain(ENCLOSED) if is_name(self.peek()) else ((), None, ())
        if parenthesized:
            self.expect(")")
        return self.forall_statement(domain)

    def _modify(self) -> Statement:
        self.advance()
        attributes = self.attributes()
        frames = self.separated(lambda: self._skeleton_or(self.frame))
        return statements.Modify(frames, None if self.accept(";") else self.block(), attributes)

    def _opaque(self) -> Statement:
        self.advance()
        return statements.OpaqueBlock(self.clauses(("ensures", "modifies")), self.block())

    def _calc(self) -> Statement:
        self.advance()
        attributes, operator = self.attributes(), self._calc_operator()
        self.expect("{")
        steps = []
        while not self.accept("}"):
            steps.append(self._calc_step())
        return statements.Calc(operator, tuple(steps), attributes)

    def _calc_step(self) -> statements.CalcStep:
        first = self.position
        line = self.expression(IN_STATEMENT)
        self.expect(";")
        operator = self._calc_operator()
        hints = []
        while self.peek() in ("{", "calc"):
            hints.append(self.statement())
        return self.placed(statements.CalcStep(line, operator, tuple(hints)), first)

    def _calc_operator(self) -> statements.CalcOperator | None:
        first = self.position
        text = self.accept(*_CALC_OPERATORS)
        if not text:
            return None
        depth = self.depth() if self.accept("#") else None
        return self.placed(statements.CalcOperator(text, depth), first)
