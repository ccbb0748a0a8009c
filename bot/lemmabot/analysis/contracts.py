"""A declaration's whole contract: its own clauses, and those that it inherits by refinement."""

from dataclasses import dataclass, field
from functools import cached_property

from lemmabot.analysis.dependencies import reach
from lemmabot.analysis.names import inherited
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Clause, Declaration, Parameter
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.parser import parse_expression
from lemmabot.text import printable


@dataclass(frozen=True, eq=False)
class Contract:
    program: Program
    declaration: Declaration
    clause: Span | None = field(default=None, kw_only=True)
    """If given, the one clause that matters. Other postconditions are then left out."""

    @property
    def is_one_clause(self) -> bool:
        return self.clause is not None

    @cached_property
    def lineage(self) -> tuple[Declaration, ...]:
        """The declaration after those that it refines. The first has the signature written out."""
        return (*reversed(inherited(self.program, self.declaration)), self.declaration)

    @cached_property
    def definitions(self) -> list[Declaration]:
        """The functions, constants, fields and types that give the clauses their meaning."""
        reached = reach(self.program, self.declaration)
        return [d for d in reached if d.kind.is_function or not d.kind.is_callable]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.lineage[0].parameters

    @property
    def results(self) -> tuple[Parameter, ...]:
        return self.lineage[0].results

    @property
    def signature(self) -> list[Token]:
        """From just after the name to just before the clauses."""
        first = self.lineage[0]
        end = first.clauses[0].span.start if first.clauses else first.header.end
        start = max(first.name_span.end, first.keyword_span.end)
        return list(first.tokens_in(Span(start, end)))

    def clauses(self, *keywords: str) -> list[Clause]:
        """A refinement may repeat what it inherits; each clause is given once."""
        found = {
            (clause.keyword, *(token.text for token in clause.tokens)): clause
            for declaration in self.lineage
            for clause in declaration.clauses
            if clause.keyword in keywords
            if self.clause in (None, clause.span) or not clause.keyword.endswith("ensures")
        }
        return list(found.values())

    @property
    def quoted(self) -> str:
        """Its clauses on one line, marked as code; empty if it has none."""
        text = " ".join(clause.text for clause in self.clauses("requires", "modifies", "ensures"))
        return f"`{printable(text)}`" if text else ""

    def expressions(self, keyword: str) -> list[Expression]:
        """Raises ParseError on a clause that is not an expression."""
        return [parse_expression(clause.tokens) for clause in self.clauses(keyword)]


def has_receiver(declaration: Declaration) -> bool:
    in_type = declaration.parent is not None and declaration.parent.kind.is_type
    return in_type and "static" not in declaration.modifiers


def has_inputs(declaration: Declaration) -> bool:
    """It takes a parameter, or `this`."""
    return bool(declaration.parameters) or has_receiver(declaration)
