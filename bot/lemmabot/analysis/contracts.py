"""A declaration's whole contract: its own clauses, and those that it inherits by refinement."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.fingerprints import Fingerprints, NormalizedContract
from lemmabot.analysis.program import Analysis, analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.cache import content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Clause, Declaration, Parameter
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.parser import parse_expression
from lemmabot.dafny.syntax.signatures import DeclarationSyntax
from lemmabot.text import printable


@dataclass(frozen=True, eq=False)
class Contract:
    program: Program
    declaration: Declaration
    clause: Span | None = field(default=None, kw_only=True)
    """If given, the one clause that matters. Other postconditions are then left out."""

    @property
    def analysis(self) -> Analysis:
        return analysis_of(self.program)

    @property
    def is_one_clause(self) -> bool:
        return self.clause is not None

    @cached_property
    def lineage(self) -> tuple[Declaration, ...]:
        """The declaration after those that it refines. The first has the signature written out."""
        return self.analysis.symbols.versions(Symbol.of(self.declaration))

    @cached_property
    def definitions(self) -> list[Declaration]:
        """The functions, constants, fields and types that give the clauses their meaning."""
        reached = self.analysis.reach(self.declaration)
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
        start = max(first.name_span.end, first.keyword_span.end)
        return list(first.tokens_in(Span(start, first.signature.end)))

    def clauses(self, *keywords: str) -> list[Clause]:
        """Return the clauses with these keywords, once each, though a refinement repeats some."""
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
        """Parse the clauses with this keyword. Raises ParseError if one is no expression."""
        return [parse_expression(clause.tokens) for clause in self.clauses(keyword)]


def has_receiver(declaration: Declaration) -> bool:
    return declaration.owner is not None and "static" not in declaration.modifiers


def has_inputs(declaration: Declaration) -> bool:
    """Return whether it takes a parameter, or `this`."""
    return bool(declaration.parameters) or has_receiver(declaration)


@dataclass(frozen=True, eq=False)
class ComparableContract(Contract):
    """A contract that can be compared with another."""

    prints: Fingerprints
    symbol: Symbol
    heir: Symbol | None = None
    """For a trait's member, a class that inherits it. The class's own functions then count."""

    @classmethod
    def of(
        cls, program: Program, symbol: Symbol, prints: Fingerprints | None = None
    ) -> "ComparableContract":
        prints = prints or analysis_of(program).fingerprints()
        return cls(program, symbol.declaration, prints, symbol)

    @property
    def form(self) -> NormalizedContract:
        return self.prints.contract(self.symbol)

    @property
    def meaning(self) -> str:
        return self.prints.meaning(self.symbol)

    @cached_property
    def whole_text(self) -> str:
        """A hash of the declaration with its body, which may hold thousands of assumptions."""
        return content_key(self.prints.text(self.symbol, self.declaration.tokens))

    @property
    def proof_text_key(self) -> str:
        """A hash of it with its proof, all that the proof can see, and Dafny's options."""
        seen = self.analysis.visible_text.seen_by_proof(self.symbol)
        return content_key(self.program.settings, self.prints.text(self.symbol), seen)

    @cached_property
    def beneath(self) -> Mapping[str, Symbol]:
        """The functions, constants, fields and types under the contract, by their labels."""
        graph = self.analysis.dependencies
        found = [*graph.under_contract(self.symbol), *graph.closure(self.overrides, Edge.VALUE)]
        return {self.prints.label(symbol): symbol for symbol in found}

    @cached_property
    def overrides(self) -> list[Symbol]:
        """The heir's definitions of the trait's functions that the contract is stated in."""
        if self.heir is None:
            return []
        graph, table = self.analysis.dependencies, self.analysis.symbols
        traits, reached = table.traits_of(self.heir), graph.under_contract(self.symbol)
        found: list[Symbol] = []
        for each in reached:
            if table.owner(each) in traits:
                own = table.member(self.heir, each.declaration.name)
                found += (fresh := [s for s in own if s != each and s not in found])
                reached += graph.closure(fresh, Edge.VALUE)
        return found

    @property
    def syntax(self) -> DeclarationSyntax:
        """The whole signature, even if a refinement leaves it out."""
        return self.analysis.types.signature(self.symbol)

    @property
    def promises_something(self) -> bool:
        """Whether it has a postcondition, or a result whose type is a guarantee in itself."""
        types = self.analysis.types
        results = (types.read(result.type, self.symbol) for result in self.syntax.results)
        return bool(self.form.ensures) or any(map(types.is_constrained, results))

    @property
    def contract_text(self) -> str:
        """The clauses as written, for a person."""
        clauses = (clause for own in self.lineage for clause in own.clauses)
        return "\n".join(dict.fromkeys(c.text for c in clauses if c.keyword != "decreases"))


def is_predicate(declaration: Declaration) -> bool:
    """Return whether it is a function to `bool`, whichever keyword declares it."""
    results = declaration.results
    return declaration.kind.is_function and bool(results) and results[0].type == "bool"
