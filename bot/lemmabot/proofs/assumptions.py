"""Find what is trusted instead of proved, and tell what the change added from what was there.

An assumption's ID covers all that it assumes: its text, the definitions that it names, all the code
that runs before it, and the contract that it serves. So an old axiom is new
again when a predicate under it changes.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from lemmabot.analysis.assumptions import Escape, EscapeKind, escapes_in, escapes_of
from lemmabot.analysis.bodiless import is_abstract, is_marked_as_trusted, is_open_in_abstract_module
from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.dependencies import Edge, is_definition
from lemmabot.analysis.earlier_code import called_code, code_before, without_message
from lemmabot.analysis.history import History
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.termination import cycles_in
from lemmabot.analysis.trust import unmarked_trust
from lemmabot.cache import content_key
from lemmabot.cancellation import checkpoint
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.spelling import refines
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.outline import Outline
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.affected_files import AffectedFiles
from lemmabot.proofs.endless_methods import once_for_each_cause
from lemmabot.proofs.extended_axioms import extended_axioms
from lemmabot.proofs.reliance import dependents
from lemmabot.text import some_of

Assumption = tuple[Declaration | None, Finding]

_UNREFINED = "It has no body, and no concrete module refines its module"
_MEANS_MORE = "The base had the same text, but what it assumes here is new."
_PROOF_DROPPED = "Its body was removed, so its contract is no longer proved here"


def find_assumptions(selection: AffectedFiles, history: History) -> list[Assumption]:
    """Return the assumptions in the affected files. Those that the base had too are debt."""
    earlier = {s.declaration: s for s in (*history.earlier.values(), *history.removed)}
    on_head, old_paths = list(_all_in(selection.on_head, history)), selection.old_paths
    owners = (history.earlier.get(e.declaration) for _, e in on_head if e.declaration)
    old_homes = {old.declaration.file for old in owners if old}
    old_homes.update(old_paths.get(source.path, "") for source, _ in on_head)
    unmatched = Counter(
        (escape.declaration or source.path, _Fingerprint(escape, earlier).whole)
        for source, escape in _all_in(selection.on_base, None, only=old_homes)
    )
    assumptions = []
    texts_in = cache(_escape_texts)
    for source, escape in on_head:
        owner = escape.declaration
        before = history.earlier.get(owner) if owner else None
        fingerprint = _Fingerprint(escape, history.subjects)
        key = (
            before.declaration if before else owner or old_paths.get(source.path, ""),
            fingerprint.whole,
        )
        finding = replace(_finding(source, escape, fingerprint), new=unmatched[key] <= 0)
        unmatched[key] -= 1
        if finding.new and before and escape.text in texts_in(before.declaration):
            finding = replace(finding, message=f"{finding.message} {_MEANS_MORE}", is_restated=True)
        elif finding.new and owner and escape.mark and _never_had_a_body(owner, history):
            contract = "but another" if history.has_new_meaning(owner) else "and the same"
            known = f"On the base it had no body either, {contract} contract."
            finding = replace(finding, message=f"{finding.message} {known}")
        is_unrefined = escape.message == _UNREFINED
        if finding.new and owner and is_unrefined and _undermines(owner, history):
            finding = replace(finding, weight=Weight.NEEDS_ACCEPTING)
        assumptions.append((escape, finding))
    return [*once_for_each_cause(assumptions, history), *extended_axioms(history)]


def with_restated_axioms_joined(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings, with one for all the old axioms that now say something else."""
    waiting = (f for f in findings if f.is_axiom and f.weight is Weight.NEEDS_ACCEPTING)
    restated = [finding for finding in waiting if finding.is_restated]
    if not restated[1:]:
        return list(findings)
    first, *others = restated
    places = some_of([each.name for each in others])
    joint = replace(
        first,
        id=stable_id(Kind.ASSUMPTION, *sorted(each.id for each in restated)),
        message=f"{first.message} The same goes for {places}.",
        evidence="\n\n".join(dict.fromkeys(each.evidence for each in restated if each.evidence)),
        related=tuple(each.location for each in others),
    )
    return [joint, *(finding for finding in findings if finding not in restated)]


def _escape_texts(declaration: Declaration) -> set[str]:
    return {escape.text for escape in escapes_of(declaration)}


def _never_had_a_body(declaration: Declaration, history: History) -> bool:
    before = history.earlier.get(declaration)
    is_bodiless = declaration.kind.is_callable and declaration.body is None
    return is_bodiless and before is not None and before.declaration.body is None


def _undermines(promise: Declaration, history: History) -> bool:
    """Return whether concrete code rests on it, or a guarantee that the base had proved."""
    users = dependents(promise, history)
    earlier = (history.earlier.get(user) for user in users)
    was_proved = any(old and old.declaration.body and old.form.ensures for old in earlier)
    return was_proved or not all(map(is_abstract, users))


def _all_in(
    files: Sequence[tuple[str, Program]], history: History | None, only: set[str] | None = None
) -> Iterator[tuple[SourceFile, Escape]]:
    """Yield every escape of these files, marked or not. `history` is given for the head's."""
    by_path = dict(reversed(files))
    refined = {
        name
        for path, program in by_path.items()
        for module in program.outlines[path].declarations
        if refines(module) and not is_abstract(module)
        for name in analysis_of(program).symbols.lineage(module.qualified_name)[1:]
    }
    for path in sorted(by_path if only is None else only.intersection(by_path)):
        program = by_path[path]
        found = program.outlines[path]
        unmarked = (*_bodiless(program, found, refined, history), *cycles_in(program, found))
        yield from ((found.source, escape) for escape in (*escapes_in(found), *unmarked))


def _bodiless(
    program: Program, found: Outline, refined: Collection[str], history: History | None
) -> Iterator[Escape]:
    """Yield the promises without a body that carry no mark of their own."""
    for declaration in (d for d in found.declarations if not (d.body or is_marked_as_trusted(d))):
        before = history.earlier.get(declaration) if history else None
        if before and before.declaration.body and declaration.ensures:
            why = _PROOF_DROPPED
        elif declaration.module and is_open_in_abstract_module(declaration):
            why = "" if declaration.module.qualified_name in refined else _UNREFINED
        else:
            why = unmarked_trust(program, declaration)
        if why:
            yield Escape(EscapeKind.AXIOM, declaration, declaration.name_span, why, why)


class _Fingerprint:
    """All that an escape assumes."""

    def __init__(self, escape: Escape, subjects: dict[Declaration, ComparableContract]) -> None:
        self._escape = escape
        self.subject = subjects.get(escape.declaration) if escape.declaration else None

    @property
    def only_stops(self) -> bool:
        """Whether it is an `expect` where nothing is promised, as in a test. That hides nothing."""
        subject = self.subject
        if self._escape.kind is not EscapeKind.EXPECT or subject is None:
            return False
        is_function = subject.declaration.kind.is_function  # `by method` promises the value
        return not (subject.promises_something or is_function)

    @cached_property
    def _is_total(self) -> bool:
        """With checks off, or after `assume false`, whatever is written inside is assumed."""
        escape, subject = self._escape, self.subject
        if escape.kind is not EscapeKind.ASSUME or subject is None:
            return escape.kind is EscapeKind.UNCHECKED
        text = subject.prints.text(subject.symbol, subject.declaration.tokens_in(escape.span))
        return text.rstrip(" )").endswith(" false")

    @property
    def whole(self) -> tuple[str, ...]:
        """The key, and what the code that it leaves unchecked runs after and is stated in."""
        subject, is_bodiless = self.subject, self._escape.kind is EscapeKind.BODILESS_STATEMENT
        if subject and self._escape.mark == "axiom":  # whether `{:axiom}` or `@Axiom`
            return (self._escape.mark, subject.meaning)
        if subject is None or not (is_bodiless or self._is_total):
            return (self.key,)
        owner, prints, graph = subject.declaration, subject.prints, subject.analysis.dependencies
        members = () if owner.kind.is_callable else subject.program.declarations
        inside = (owner, *(d for d in members if owner in d.enclosing()))
        used = {s for d in inside for s in graph.edges(Symbol.of(d), Edge.PROOF)}
        pieces = code_before(subject.program, owner, self._escape.span) if is_bodiless else []
        return (
            self.key,
            *(prints.text(subject.symbol, piece) for piece in pieces),
            *sorted(prints.value(each) for each in used if is_definition(each.declaration)),
        )

    @cached_property
    def key(self) -> str:
        """The part that its ID is made from."""
        escape, subject = self._escape, self.subject
        if subject is None:
            return content_key(escape.kind, "".join(escape.text.split()))
        owner, prints, symbol = subject.declaration, subject.prints, subject.symbol
        stated = without_message(owner, escape.span)
        text = prints.text(symbol, stated)
        # Endless running meets any contract alike, so it makes no difference which.
        if self.only_stops or escape.kind is EscapeKind.NONTERMINATION:
            return content_key(escape.kind, text)
        is_total = self._is_total
        is_statement = escape.kind in (EscapeKind.ASSUME, EscapeKind.EXPECT) and not is_total
        pieces = code_before(subject.program, owner, escape.span) if is_statement else []
        earlier = [t.span for piece in pieces for t in piece]
        whole = Span(escape.span.start, stated[-1].end) if stated else escape.span
        graph = subject.analysis.dependencies
        named = {s for span in (whole, *earlier) for s in graph.named_in(symbol, span)}
        # An `expect` that has turned false stops the program, so it hides less than an `assume`.
        is_assumed = escape.kind is EscapeKind.ASSUME
        called = called_code(subject.program, owner, earlier) if is_assumed else []
        return content_key(
            escape.kind,
            text,
            subject.meaning,
            sorted(prints.value(each) for each in named if each != symbol),
            [prints.text(symbol, piece) for piece in pieces],
            subject.whole_text if is_total else "",
            *sorted(prints.text(each) for each in called),
        )


def _finding(source: SourceFile, escape: Escape, fingerprint: _Fingerprint) -> Finding:
    checkpoint()
    owner, subject = escape.declaration, fingerprint.subject
    # Compiled code cannot use an abstract module, and a refinement that leaves a gap is reported.
    is_harmless = fingerprint.only_stops or escape.message == _UNREFINED
    name = owner.qualified_name if owner else ""
    return Finding(
        stable_id(Kind.ASSUMPTION, name or source.path, fingerprint.key),
        Kind.ASSUMPTION,
        Weight.NOTE if is_harmless else Weight.NEEDS_ACCEPTING,
        name,
        source.path,
        source.line_of(escape.span.start),
        f"{escape.message}.",
        subject.contract_text if subject and owner and owner.body is None else "",
        is_axiom=escape.is_axiom,
    )
