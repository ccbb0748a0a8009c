"""Write the declarations with which `implication` compares two versions of a contract."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.scratch import type_arguments
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.lexer import one_line
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.probes.text import call_of, contract_copy, renamed
from lemmabot.proofs.changed_definitions import Difference
from lemmabot.proofs.restatement import OLD, new_call, old_cases_only
from lemmabot.proofs.type_promises import paired_results


@dataclass(frozen=True)
class ContractProbes:
    """Each probe has one contract, and a role by which it is named. It may call another role."""

    difference: Difference
    name: Callable[[str], str]
    spellings: Mapping[str, str]
    claim: str = ""
    """If given, the only postcondition. It is to be proved alone, with no call."""

    @staticmethod
    def has_results(difference: Difference) -> bool:
        """Return whether each old result has a successor: by position, or else by name."""
        before, after = (
            {r.name for r in side.results} for side in (difference.old, difference.new)
        )
        return len(difference.old.results) == len(difference.new.results) or before < after

    def claims(self, side: ComparableContract) -> dict[str, bool]:
        """Return the parts of one side's postconditions, each with whether the other has it too."""
        old, new = (_postconditions(each) for each in (self.difference.old, self.difference.new))
        respelled = [renamed(each, self.spellings) for each in old]
        if side is self.difference.new:
            return {each: each in respelled for each in new}
        return {each: text in new for each, text in zip(old, respelled, strict=True)}

    def old(self, role: str, callee: str = "") -> str:
        difference, old = self.difference, self.difference.old
        clauses = [f"requires {each}" for each in old_cases_only(difference, old.symbol)]
        clauses += (f"ensures {c}" for c in old_cases_only(difference, old.symbol, results=True))
        header = self._header(old, role, clauses, old.declaration.name + OLD)
        if difference.is_recast:  # it is to call a function, and probes have only ghost ones
            header = header.replace(
                "method ", "ghost method ", "ghost" not in old.lineage[0].modifiers
            )
        body = self._calling_new(callee) if callee else self._idle(old, role)
        return renamed(header, self.spellings) + body

    def new(self, role: str, callee: str = "", then: str = "") -> str:
        new = self.difference.new
        header = self._header(new, role, [], new.declaration.name)
        if not callee:
            return header + self._idle(new, role)
        own = new.lineage[0]
        if callee.startswith("Old"):
            if new.declaration in self.difference.history.renaming.positions:
                own = replace(own, parameters=self.difference.old.parameters)
            if len({form.signature.generics for form in self.difference.forms}) > 1:
                own = replace(own, type_parameters="")  # Dafny infers them
        return f"{header}\n{{ {_something_to_prove(new)}{call_of(own, self.name(callee))} {then} }}"

    def field(self) -> str:
        """Write a lemma that each value of a field's new type is one of its old type."""
        pairs = paired_results(self.difference.old, self.difference.new)
        types = [(show(a.type), show(b.type)) for a, b in pairs if a.type and b and b.type]
        given = ", ".join(f"after{at}: {after}" for at, (_, after) in enumerate(types))
        body = "".join(
            f"var before{at}: {renamed(before, self.spellings)} := after{at}; "
            for at, (before, _) in enumerate(types)
        )
        return f"lemma {self.name('Keeps')}({given}) {{ assert true; {body}}}"

    def _header(self, side: ComparableContract, role: str, more: list[str], source: str) -> str:
        """Write a probe's header. Under `{:autoReq}` it takes the precondition of `source`."""
        name, first = self.name(role), side.lineage[0]
        dialect = self.difference.dialect.inside(self.difference.new.declaration)
        own = {first.name: name} if first.kind.is_function else {}
        clauses = [*self._clauses(side, name), *(renamed(clause, own) for clause in more)]
        kept = (c for c in clauses if not (role.endswith("Bare") and c.startswith("requires ")))
        text = contract_copy(first, name, dialect, kept)
        if side.prints.has_auto_requires(side.symbol):
            arguments = ", ".join(parameter.name for parameter in first.parameters)
            inferred = f"requires {source}{type_arguments(first)}.requires({arguments})"
            text = (
                text.replace("\n", f"\n{inferred}\n", 1) if "\n" in text else f"{text} {inferred}"
            )
        if self.difference.new.prints.has_auto_requires(self.difference.new.symbol):
            text = text.replace(name, f"{{:autoReq false}} {name}", 1)
        return text

    def _clauses(self, side: ComparableContract, name: str) -> Iterator[str]:
        """Yield its clauses, inherited ones too. Where a function names itself, they say `name`."""
        claims = [self.claim] if self.claim else None
        if side.declaration.kind is DeclarationKind.CONSTRUCTOR:
            # It is probed as a method, where `this in Repr && fresh(Repr)` would prove anything.
            shared = self.claims(side)
            if fresh := [each for each in shared if shared[each] and each.startswith("fresh(")]:
                claims = [each for each in shared if each not in fresh]
        for version in side.lineage:
            referents = side.analysis.names.resolution(version, side.symbol).referents
            own = {at for at, found in referents.items() if side.symbol in found.symbols}
            own = {at for at in own if side.symbol.kind.is_function and not referents[at].part}
            for clause in (c for c in version.clauses if claims is None or c.keyword != "ensures"):
                tokens = (t._replace(text=name) if t.start in own else t for t in clause.tokens)
                yield f"{clause.keyword} {one_line(tokens)}"
        yield from (f"ensures {each}" for each in claims or ())

    def _idle(self, side: ComparableContract, role: str) -> str:
        """Write no body, unless it is to be proved alone or a class would have to define it."""
        first = side.lineage[0]
        if not self.claim and not self.difference.place.is_in_trait:
            return ""
        return f"\n{{ {call_of(first, self.name(role))} }}" if first.kind.is_function else "\n{}"

    def _calling_new(self, callee: str) -> str:
        difference, old, new = self.difference, self.difference.old, self.difference.new
        found = new_call(difference, old.symbol, new.symbol, self.name(callee))
        assert found is not None
        steps, call = _something_to_prove(old) + found[0] + self._same_defaults(), found[1]
        if old.declaration.kind.is_function:
            return f"\n{{ {steps}{call} }}"
        results = [result.name for result in old.results]
        if len(results) != len(new.results):
            steps += "".join(
                f"{'ghost ' * r.ghost}var {r.name}; " for r in new.results if r.name not in results
            )
            results = [result.name for result in new.results]
        return f"\n{{ {steps}{', '.join(results) + ' := ' if results else ''}{call}; }}"

    def _same_defaults(self) -> str:
        """Assert that a call which leaves an argument out still gets the guarantee that it got."""
        difference = self.difference
        return "".join(
            f"assert ({renamed(show(before.default), self.spellings)}) == ({show(after.default)}); "
            for before, after in difference.parameters
            if before.default and after.default and not difference.is_lemma
            if any(
                t.text == before.name for c in difference.old.clauses("ensures") for t in c.tokens
            )
        )


def _postconditions(side: ComparableContract) -> list[str]:
    clauses = (c for own in side.lineage for c in syntax_of(own).clauses if c.keyword == "ensures")
    return [show(part) for clause in clauses for part in _parts(clause.expressions[0])]


def _parts(formula: nodes.Expression) -> list[nodes.Expression]:
    """Split a formula into its conjuncts, also under `==>`, `forall` and `var`."""
    match formula:
        case nodes.Binary("==>", _, right):
            return [replace(formula, right=part) for part in _parts(right)]
        case nodes.Quantifier("forall") | nodes.Let() if (parts := _parts(formula.body))[1:]:
            return [replace(formula, body=part, attributes=()) for part in parts]
    found = conjuncts(formula)
    return [part for each in found for part in _parts(each)] if found[1:] else found


def _something_to_prove(side: ComparableContract) -> str:
    """Write an assertion for a function: Dafny's log leaves out one with nothing to prove."""
    return "assert true; " * side.declaration.kind.is_function
