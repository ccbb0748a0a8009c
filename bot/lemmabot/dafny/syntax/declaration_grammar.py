"""The grammar of declarations. The outline has found each one's kind, name and members."""

from collections import defaultdict
from dataclasses import replace

from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.cursor import END
from lemmabot.dafny.syntax.expression_grammar import CLAUSE_KEYWORDS
from lemmabot.dafny.syntax.operator_grammar import IN_CLAUSE, IN_STATEMENT
from lemmabot.dafny.syntax.signatures import (
    ConstructorSyntax,
    DeclarationSyntax,
    ExportSyntax,
    Formal,
    Generic,
)
from lemmabot.dafny.syntax.statement_grammar import StatementGrammar
from lemmabot.dafny.syntax.statements import Definition

_FORMAL_MODIFIERS = ("ghost", "new", "nameonly", "older")


class DeclarationGrammar(StatementGrammar):
    def signature(self, declaration: Declaration) -> DeclarationSyntax:
        """Read a callable up to its clauses, or anything else up to its members."""
        kind, attributes = declaration.kind, self._up_to_name(declaration)
        if kind.is_callable:
            found = self._callable(kind)
        elif kind.is_type:
            found = self._type_declaration(kind)
        elif kind in (DeclarationKind.FIELD, DeclarationKind.CONST):
            self.position -= 1
            found = self._fields()
        else:
            self.position, found = len(self.tokens), DeclarationSyntax()
        return replace(found, attributes=attributes)

    def definition(self, is_function: bool) -> Definition:
        clauses = self.clauses(CLAUSE_KEYWORDS)
        while self.accept("yield"):
            clause = self.clause(IN_CLAUSE)
            self.accept(";")
            clauses += (replace(clause, keyword=f"yield {clause.keyword}"),)
            clauses += self.clauses(CLAUSE_KEYWORDS)
        if self.peek() == END:
            return Definition(clauses)
        if not is_function:
            return Definition(clauses, self.block())
        self.expect("{")
        value = self.expression()
        self.expect("}")
        by_method = self.accept("by") and self.expect("method")
        return Definition(clauses, value, self.block() if by_method else None)

    def export_set(self, declaration: Declaration) -> ExportSyntax:
        self._up_to_name(declaration)
        self.accept("...")
        names: dict[str, set[str]] = defaultdict(set)
        keyword = ""
        while self.peek() != END:
            keyword = self.accept("provides", "reveals", "extends") or keyword
            name = self.accept("*") or self.label()
            names[keyword].add(f"{name}.{self.label()}" if self.accept(".") else name)
            self.accept(",")
        return ExportSyntax(*(frozenset(names[k]) for k in ("provides", "reveals", "extends")))

    def _up_to_name(self, declaration: Declaration) -> tuple[nodes.AttributeNode, ...]:
        attributes = []
        while self.peek() == "@":
            attributes.append(self.at_attribute())
        self._skip_to(declaration.keyword_span.end)
        attributes += self.attributes()
        self._skip_to(declaration.name_span.end)
        return tuple(attributes)

    def _skip_to(self, offset: int) -> None:
        while self.peek() != END and self.tokens[self.position].start < offset:
            self.position += 1

    def _callable(self, kind: DeclarationKind) -> DeclarationSyntax:
        if self.accept("..."):
            return DeclarationSyntax(inherits_signature=True)
        generics = self._generics()
        depth = self.bracketed("[", self.advance, "]") if self.peek() == "[" else ()
        # Dafny 2.3 lets a predicate leave out its parentheses.
        parameters = self._formals() if self.peek() == "(" else ()
        results: tuple[Formal, ...] = ()
        if self.accept("returns", "yields"):
            results = self._formals()
        elif self.accept(":"):
            is_named = self.peek() == "(" and (self.peek(1) == "{:" or self.peek(2) == ":")
            results = self._formals() if is_named else (Formal("", self.type()),)
        elif kind is DeclarationKind.PREDICATE:
            results = (Formal("", nodes.NamedType("bool")),)
        return DeclarationSyntax(
            generics=generics, parameters=parameters, results=results, characteristics=depth
        )

    def _formals(self) -> tuple[Formal, ...]:
        return self.bracketed("(", self._formal, ")")

    def _formal(self) -> Formal:
        attributes, modifiers = self.attributes(), []
        while self.peek() in _FORMAL_MODIFIERS and self.peek(1) not in (":", ",", ")"):
            modifiers.append(self.advance())
        first = self.position
        name, type_ = self.label_before(":") or "", self.type()
        default = self.expression() if self.accept(":=") else None
        return self.placed(Formal(name, type_, default, tuple(modifiers), attributes), first)

    def _generics(self) -> tuple[Generic, ...]:
        return self.bracketed("<", self._generic, ">") if self.peek() == "<" else ()

    def _generic(self) -> Generic:
        variance = self.accept("*", "+", "!", "-") or ""
        first, name, bounds = self.position, self.name(), []
        characteristics = (variance, *self._characteristics())
        while self.accept("extends"):
            bounds.append(self.type())
        return self.placed(Generic(name, tuple(bounds), characteristics), first)

    def _characteristics(self) -> tuple[str, ...]:
        words = []
        while self.accept("("):
            while (word := self.advance()) != ")":
                words.append(word)
        return tuple(sorted(set(words) - {","}))

    def _fields(self) -> DeclarationSyntax:
        def field() -> Formal:
            first, name = self.position, self.label()
            return self.placed(Formal(name, self.type() if self.accept(":") else None), first)

        fields = self.separated(field)
        self.accept("...")
        value = self.expression(IN_STATEMENT) if self.accept(":=") else None
        self.accept(";")
        return DeclarationSyntax(fields=fields, body=value)

    def _type_declaration(self, kind: DeclarationKind) -> DeclarationSyntax:
        characteristics = self._characteristics()
        generics = self._generics()
        extends = self.separated(self.type) if self.accept("extends") else ()
        is_defined = self.accept("=")
        inherits = bool(self.accept("...")) and not is_defined
        found = DeclarationSyntax(
            generics=generics,
            extends=extends,
            characteristics=characteristics,
            inherits_signature=inherits,
        )
        if is_defined and kind is DeclarationKind.DATATYPE:
            self.accept("|")
            constructors = [self._constructor()]
            while self.accept("|"):
                constructors.append(self._constructor())
            found = replace(found, constructors=tuple(constructors))
        elif is_defined:
            found = self._made_from(found)
        if self.accept("{"):  # the outline cannot tell an empty list of members from a set
            self.expect("}")
        self.accept(";")
        return found

    def _constructor(self) -> ConstructorSyntax:
        attributes, ghost = self.attributes(), bool(self.accept("ghost"))
        attributes += self.attributes()
        first, name = self.position, self.label()
        fields = self._formals() if self.peek() == "(" else ()
        return self.placed(ConstructorSyntax(name, fields, ghost, attributes), first)

    def _made_from(self, found: DeclarationSyntax) -> DeclarationSyntax:
        variable = self.variable() if self.peek(1) in (":", "|") else None
        base = variable.type if variable else self.type()
        constraint = self.expression(IN_STATEMENT) if variable and self.expect("|") else None
        self.accept("ghost")
        witness = self.wild(IN_STATEMENT) if self.accept("witness") else None
        return replace(found, base=base, variable=variable, constraint=constraint, witness=witness)
