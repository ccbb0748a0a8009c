"""Work out which definitions under a contract were edited, and how each must be treated."""

import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from functools import cached_property

from lemmabot.analysis.canonical import REFERENCE
from lemmabot.analysis.contracts import ComparableContract, is_predicate
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.fingerprints import Fingerprints, NormalizedContract
from lemmabot.analysis.hidden_clauses import hidden_invariant
from lemmabot.analysis.history import History
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.projection import Projection
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax.signatures import Formal
from lemmabot.iterables import reachable
from lemmabot.proofs.loopholes import Loopholes
from lemmabot.proofs.type_promises import SIGNATURE, are_alike, paired_results, types_at_stake

_REFERENCES = re.compile(f"{REFERENCE}([^{REFERENCE}]*){REFERENCE}")


@dataclass(frozen=True, eq=False)
class Difference:
    """A contract that differs from the base's, in its own text or beneath it."""

    old: ComparableContract
    new: ComparableContract
    history: History
    projection: Projection
    program: Program
    """Where questions about it are put to Dafny."""
    dialect: Dialect
    equivalent: frozenset[Symbol] = frozenset()
    """The base's definitions whose edits Dafny proves to change no value."""
    was_unproved: bool = False
    """It is a lemma that the base did not prove, so its proof may owe all to edited code."""

    @property
    def before(self) -> Fingerprints:
        return self.projection.prints(self.old)

    @property
    def after(self) -> Fingerprints:
        return self.projection.prints(self.new)

    @cached_property
    def forms(self) -> tuple[NormalizedContract, NormalizedContract]:
        """What the old and the new contract say about the values that both commits have."""
        old, new = self.before.contract(self.old.symbol), self.after.contract(self.new.symbol)
        if self.is_recast and not self.became_ghost:  # only a function has to say what it reads
            signature = replace(
                new.signature, marks=old.signature.marks[:1] + new.signature.marks[1:]
            )
            old, new = (
                replace(form, frames=tuple(f for f in form.frames if not f.startswith("reads")))
                for form in (old, replace(new, signature=signature))
            )
        return old, new

    @property
    def place(self) -> Declaration:
        """Where its probes stand. Those of an inherited contract stand in the heir."""
        own = self.new.overrides
        if self.new.symbol.is_inherited and not self.new.declaration.owner:
            contents = self.new.analysis.symbols.contents(self.new.symbol.module)
            own = [s for s in contents if not s.is_inherited and not s.declaration.owner]
        return next((each.declaration for each in own), self.new.declaration)

    @property
    def is_lemma(self) -> bool:
        return self.new.declaration.kind is DeclarationKind.LEMMA

    @property
    def is_recast(self) -> bool:
        """A method became a function, or a function a method."""
        return self.old.declaration.kind.is_function != self.new.declaration.kind.is_function

    @property
    def became_ghost(self) -> bool:
        is_ghost = self.dialect.is_ghost
        return is_ghost(self.new.declaration) and not is_ghost(self.old.declaration)

    @property
    def is_same_text(self) -> bool:
        return self.forms[0] == self.forms[1]

    @property
    def follows_by_text(self) -> bool:
        """The new contract asks no more and gives no less, word for word, in the same terms."""
        is_redefined = any(cause in self.redefined for cause in self.causes)
        is_open = is_redefined or self.guarded or (self.old.form.ensures and self.is_unexplained)
        return self.forms[1].implies(self.forms[0]) and not (is_open or self.new_domains)

    @cached_property
    def is_news(self) -> bool:
        """Whether callers could have lost something, or a type that they use has grown."""
        old, new = self.forms
        if self.edited or self.grown or self.new_domains or SIGNATURE in self._types_at_stake:
            return True
        if old.ensures:
            return old != new or self.is_unexplained
        # Without a postcondition, a callable that takes other arguments is simply another one.
        if not (self.old.declaration.kind.is_callable and self._takes_the_same):
            return False
        hidden = ({m for m in form.signature.marks if "autocontracts" in m} for form in (old, new))
        if next(hidden) < next(hidden) or old.frames != new.frames:
            return True
        results = [(a, b) for a, b in paired_results(self.old, self.new) if b]
        if not are_alike(self.old, self.new, results):
            return not set(new.requires) <= set(old.requires)
        return replace(old, signature=replace(old.signature, marks=new.signature.marks)) != new

    @property
    def changed_defaults(self) -> list[str]:
        """The new default values that the postcondition depends on, where there were others."""
        old, new = ({f for f in form.frames if f[0].isdigit()} for form in self.forms)
        return sorted(new - old) if old - new else []

    @cached_property
    def new_domains(self) -> dict[str, str]:
        """By name, a hash of the new precondition and frame of each function taken as a value.

        Such a function's clauses are part of what `ensures F.requires(r)` says.
        """
        graph = self.old.analysis.dependencies
        values = graph.taken_as_values(self.old.symbol) if self.old.form.ensures else ()
        return {
            now.qualified_name: self.after.domain(now)
            for old in values
            if (now := self.successor(old)) and self.before.domain(old) != self.after.domain(now)
        }

    @cached_property
    def edited(self) -> list[Symbol]:
        """The base's definitions under the old contract that are now defined otherwise, or gone."""
        return [s for s in self._at_stake if s in self._edits or s in self.loosened]

    def is_edited(self, old: Symbol) -> bool:
        if self.is_abbreviation(old):
            return False
        now = self.successor(old)
        return now is None or self.before.definition(old) != self.after.definition(now)

    def is_abbreviation(self, old: Symbol) -> bool:
        """Return whether it is a synonym or a named literal, which is compared written out."""
        return self.projection.abbreviated(self.old.analysis.names, old) is not None

    def is_reshaped(self, old: Symbol) -> bool:
        """Return whether its users have to spell their use of it differently."""
        if (now := self.successor(old)) is None or not old.declaration.kind.is_function:
            return now is not None and old.declaration.kind.is_type and self.is_edited(old)
        return self.old.prints.contract(old).signature != self.new.prints.contract(now).signature

    @cached_property
    def causes(self) -> list[Symbol]:
        """The edited definitions that the new contract still rests on."""
        return [s for s in self.edited if self.old.prints.label(s) in self.new.beneath]

    @cached_property
    def grown(self) -> dict[Symbol, Symbol]:
        """The datatypes under it that gained a constructor or a field, each with its successor."""
        pairs = ((s, self.successor(s)) for s in self._at_stake if s.kind == "datatype")
        shapes = ((old, now, self.projection.shape(now)) for old, now in pairs if now)
        return {old: now for old, now, shape in shapes if shape.cases or shape.fields}

    @cached_property
    def guarded(self) -> list[Symbol]:
        """The grown types of results, where Dafny has to show that no new case is returned."""
        types = self.new.analysis.types
        results = [types.base(types.read(r.type, self.new.symbol)) for r in self.new.syntax.results]
        graph = self.new.analysis.dependencies
        parts = (part.symbol for r in results for a in r.arguments for part in a.parts())
        fields = (s for r in results if r.symbol for s in graph.edges(r.symbol, Edge.VALUE))
        nested = graph.closure([*filter(None, parts), *fields], Edge.VALUE)
        direct = {result.symbol for result in results}.difference(nested)
        is_open = self.grown and not self.is_lemma and not self._changes_fields
        return [
            old
            for old, now in (self.grown.items() if is_open else ())
            if now in direct and now in self._loopholes.in_results - self._loopholes.elsewhere
        ]

    @cached_property
    def loosened(self) -> list[Symbol]:
        """The grown types whose additions can make the contract say less than it did."""
        return [
            old
            for old, now in self.grown.items()
            if now in self._loopholes.in_results | self._loopholes.elsewhere
            if old not in self.guarded
        ]

    @cached_property
    def reimplemented(self) -> list[Symbol]:
        """The edits to compiled code that a lemma is about. It is proved again, of the new code."""
        return [s for s in self.edited if s in self._code] if not self.was_unproved else []

    @cached_property
    def redefined(self) -> list[Symbol]:
        """The edits that can have changed what the old contract says."""
        harmless = {*self.reimplemented, *self.equivalent}
        return [symbol for symbol in self.edited if symbol not in harmless]

    @cached_property
    def copied(self) -> list[Symbol]:
        """The base's definitions that the old contract needs its own copies of."""
        among = [s for s in self.old.beneath.values() if s not in self._code or s in self.redefined]
        table = self.old.analysis.symbols
        overridden = (s for each in self.redefined for s in table.overridden(each) if self.old.heir)
        resting = resting_on(self.old.program, [*self.redefined, *overridden], among)
        spelled = {symbol.name for symbol in resting}
        return [
            symbol
            for symbol in self.old.beneath.values()
            if symbol.name in spelled
            or (self.is_abbreviation(symbol) and not self.successor(symbol))
        ]

    @cached_property
    def replaced(self) -> tuple[tuple[str, str], ...]:
        """Each definition with the one in its place, if the contract differs in nothing else."""
        old, new = (repr(astuple(side.form)) for side in (self.old, self.new))
        if _REFERENCES.sub("", old) != _REFERENCES.sub("", new):
            return ()
        pairs = zip(_REFERENCES.findall(old), _REFERENCES.findall(new), strict=True)
        return tuple(sorted({(before, after) for before, after in pairs if before != after}))

    def successor(self, old: Symbol) -> Symbol | None:
        """Return what a definition of the base has become, whether or not the contract uses it."""
        label, program = self.old.prints.label(old), self.new.program
        if found := self.new.beneath.get(label):
            return found
        now = self.history.later.get(old.declaration) or program.get(old.declaration.qualified_name)
        if now is None or program.files.get(now.file) != now.source:
            return None
        table = self.new.analysis.symbols
        found = table.seen_from(old.module, now) if old.is_inherited else Symbol.of(now)
        return found if self.new.prints.label(found) == label else None

    @cached_property
    def _edits(self) -> set[Symbol]:
        return set(filter(self.is_edited, self._at_stake))

    @cached_property
    def _at_stake(self) -> list[Symbol]:
        """What is beneath the old contract. With no postcondition, only the part that binds."""
        old, graph = self.old, self.old.analysis.dependencies
        if old.heir and old.overrides and old.form == self.new.form:  # the trait sees to the rest
            return graph.closure(old.overrides, Edge.VALUE)
        if old.form.ensures or SIGNATURE in self._types_at_stake:
            return list(old.beneath.values())
        roots = [old.beneath[label] for label in self._types_at_stake if label in old.beneath]
        roots += filter(None, [hidden_invariant(old.program, old.symbol)])
        for version in old.lineage:
            spans = [clause.span for clause in version.clauses if clause.keyword != "decreases"]
            uses = old.analysis.names.uses(version, old.symbol)
            roots += (s for at, s in uses if any(span.covers(at) for span in spans))
        bound = set(graph.closure(roots, Edge.VALUE))
        return [symbol for symbol in old.beneath.values() if symbol in bound]

    @cached_property
    def _types_at_stake(self) -> set[str]:
        parameters = self.parameters if self._takes_the_same else []
        return set() if self.old.form.ensures else types_at_stake(self.old, self.new, parameters)

    @cached_property
    def parameters(self) -> list[tuple[Formal, Formal]]:
        """Each old parameter that is still there, with its successor."""
        before, after = self.old.syntax.parameters, self.new.syntax.parameters
        order = self.after.renaming.order(self.new.declaration, len(after))
        return [
            (before[at], now) for at, now in zip(order, after, strict=False) if at < len(before)
        ]

    @property
    def _takes_the_same(self) -> bool:
        """Whether an old call has its counterpart: no parameter came that a clause restricts."""
        old, new = self.forms
        shape = self.projection.shape(self.new.symbol)
        added = {f"in{at}" for at in shape.parameters - shape.defaulted}
        words = re.findall(r"\w+", " ".join((*new.requires, *new.frames)))
        is_counted = len(old.signature.parameters) == len(new.signature.parameters)
        is_alike = is_counted and are_alike(self.old, self.new, self.parameters)
        return is_alike and added.isdisjoint(words)

    @cached_property
    def is_unexplained(self) -> bool:
        """Whether its meaning differs, though neither its text nor any definition does."""
        old, new = self.old, self.new
        pairs = ((s, self.successor(s)) for s in old.beneath.values())
        return (
            old.meaning != new.meaning
            and old.form == new.form
            and old.prints.definition(old.symbol) == new.prints.definition(new.symbol)
            and all(b and old.prints.definition(a) == new.prints.definition(b) for a, b in pairs)
        )

    @property
    def _changes_fields(self) -> bool:
        return self.new.declaration.kind == "constructor" or bool(self.new.clauses("modifies"))

    @cached_property
    def _loopholes(self) -> Loopholes:
        edited = [now for old in self._edits if (now := self.successor(old))]
        functions = [symbol for symbol in edited if not is_predicate(symbol.declaration)]
        produced = resting_on(self.new.program, functions, self.new.beneath.values())
        produced = [s for s in produced if not (is_predicate(s.declaration) or s.kind.is_type)]
        if self._changes_fields:
            produced += (s for s in self.new.beneath.values() if s.kind in ("var", "const"))
        return Loopholes(self.new, self.projection, {self.new.symbol, *produced})

    @cached_property
    def _specification(self) -> set[Symbol]:
        """What states the lemma: predicates, types and constants outside code, and all beneath."""
        graph, subject = self.old.analysis.dependencies, self.old.symbol
        outside = reachable(
            graph.edges(subject, Edge.CONTRACT),
            lambda s: () if self._is_subject_matter(s) else graph.edges(s, Edge.VALUE),
        )
        stating = (s for s in outside if is_predicate(s.declaration) or not s.kind.is_function)
        return set(graph.closure(stating, Edge.VALUE))

    @cached_property
    def _code(self) -> set[Symbol]:
        """The compiled definitions that a lemma is about."""
        beneath = self.old.beneath.values() if self.is_lemma else ()
        return {s for s in beneath if s not in self._specification and self._is_compiled(s)}

    def _is_subject_matter(self, symbol: Symbol) -> bool:
        declaration = symbol.declaration
        return (
            declaration.kind.is_function
            and not is_predicate(declaration)
            and self._is_compiled(symbol)
        )

    def _is_compiled(self, old: Symbol) -> bool:
        """Return whether it is code in both commits. A function without inputs is a constant."""
        if old.declaration.kind is DeclarationKind.CONST:
            return "ghost" not in old.declaration.modifiers
        new = self.successor(old) or old
        return all(
            found.kind.is_function
            and found.body is not None
            and bool(found.parameters or found.owner)
            and not self.dialect.is_ghost(found)
            for found in (old.declaration, new.declaration)
        )


def resting_on(program: Program, roots: Iterable[Symbol], among: Iterable[Symbol]) -> list[Symbol]:
    """Return the roots, and those of the others that are defined in terms of them."""
    found = list(roots)
    users = analysis_of(program).dependencies.users(among if found else (), Edge.VALUE)
    return reachable(found, lambda used: users.get(used, ()))
