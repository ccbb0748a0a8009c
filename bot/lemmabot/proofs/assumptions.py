"""Find what is trusted instead of proved, and tell what the change added from what was there.

An assumption's ID covers all that it assumes: its text, the definitions that it names, and the
contract that it serves. So an old axiom is new again when a predicate under it changes.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from lemmabot.analysis.assumptions import Escape, EscapeKind, escapes_in
from lemmabot.analysis.dependencies import under_text
from lemmabot.analysis.fingerprints import (
    ComparableContract,
    definition,
    spelled_by_position,
    words,
)
from lemmabot.analysis.names import reach
from lemmabot.analysis.unfinished import is_axiom
from lemmabot.cache import content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import scan
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.affected_files import AffectedFiles
from lemmabot.proofs.history import History
from lemmabot.proofs.unfinished import is_abstract, is_open_in_abstract_module, refined_modules

Assumption = tuple[Declaration | None, Finding]

_UNREFINED = "It has no body, and no concrete module refines its module"
_PROOF_DROPPED = "Its body was removed, so its contract is no longer proved here"


def find_assumptions(
    selection: AffectedFiles, history: History, unfinished: Collection[Declaration]
) -> list[Assumption]:
    """`unfinished` callables are reported as that, and their `assume false` not again."""
    programs = [unit.program for unit in selection.units]
    earlier = [*(unit.before for unit in selection.units if unit.before), *selection.deleted]
    unmatched = Counter(
        (escape.declaration or program.path, _fingerprint(escape, subject))
        for program, escape, subject in _all_in(earlier, None)
    )
    old_paths = {unit.path: unit.before.path for unit in selection.units if unit.before}
    assumptions: list[Assumption] = []
    for program, escape, subject in _all_in(programs, history):
        owner = escape.declaration
        if owner and owner.kind.is_callable and owner in unfinished:
            continue
        before = history.earlier.get(owner) if owner else None
        fingerprint = _fingerprint(escape, subject)
        key = (
            before.declaration if before else owner or old_paths.get(program.path, ""),
            fingerprint,
        )
        finding = _finding(program, escape, subject, fingerprint)
        assumptions.append((owner, replace(finding, new=unmatched[key] <= 0)))
        unmatched[key] -= 1
    return assumptions


def _all_in(
    programs: list[Program], history: History | None
) -> Iterator[tuple[Program, Escape, ComparableContract | None]]:
    """`history` is given for the head's programs."""
    refined = {
        name
        for program in programs
        for module in program.outline.declarations
        if module.kind is DeclarationKind.MODULE and module.bases and not is_abstract(module)
        for name in refined_modules(program, module)
    }
    for program in programs:
        for escape in (*escapes_in(program.outline), *_bodiless(program, refined, history)):
            subject = None
            if owner := escape.declaration:
                subject = history.subjects[owner] if history else ComparableContract(program, owner)
            yield program, escape, subject


def _bodiless(
    program: Program, refined: Collection[str], history: History | None
) -> Iterator[Escape]:
    """Promises without a body that carry no mark of their own."""
    for declaration in program.outline.declarations:
        if declaration.body or is_axiom(declaration) or declaration.attribute("extern"):
            continue
        before = history.earlier.get(declaration) if history else None
        had_proof = before and before.declaration.body and declaration.ensures
        if why := _PROOF_DROPPED if had_proof else _why_trusted(program, declaration, refined):
            yield Escape(EscapeKind.AXIOM, declaration, declaration.name_span, why, why)


def _why_trusted(program: Program, declaration: Declaration, refined: Collection[str]) -> str:
    module, owner = declaration.module, declaration.parent
    if module and is_open_in_abstract_module(declaration):
        is_refined = module.qualified_name in refined
        return "" if is_refined else _UNREFINED
    if is_abstract(declaration) or (owner and owner.kind is DeclarationKind.TRAIT):
        return ""
    if declaration.kind is DeclarationKind.ITERATOR:
        return "An iterator without a body is taken to meet its contract"
    if declaration.ensures and owner and owner.kind.is_type and owner.attribute("extern"):
        return "Its class is `{:extern}`, so its contract is trusted"
    is_undefined_value = (declaration.kind.is_function and not declaration.ensures) or (
        declaration.kind is DeclarationKind.CONST
        and ":=" not in words(declaration.tokens)
        and not (owner and owner.kind.is_type)
    )
    if is_undefined_value and any(
        "witness *" in words(d.own_tokens) for d in reach(program, declaration)
    ):
        return "It has no definition, so it takes on trust that its type has a value"
    return ""


def _finding(
    program: Program, escape: Escape, subject: ComparableContract | None, fingerprint: str
) -> Finding:
    owner = escape.declaration
    # Compiled code cannot use an abstract module, and a refinement that leaves a gap is reported.
    is_harmless = _only_stops(escape, subject) or escape.message == _UNREFINED
    name = owner.qualified_name if owner else ""
    return Finding(
        stable_id(Kind.ASSUMPTION, name or program.path, fingerprint),
        Kind.ASSUMPTION,
        Weight.NOTE if is_harmless else Weight.NEEDS_ACCEPTING,
        name,
        program.path,
        program.source.line_of(escape.span.start),
        f"{escape.message}.",
        subject.contract_text if subject and owner and owner.body is None else "",
    )


def _only_stops(escape: Escape, subject: ComparableContract | None) -> bool:
    """Where nothing is promised, `expect` can only stop the program, as in a test."""
    return escape.kind is EscapeKind.EXPECT and subject is not None and not subject.form.ensures


def _fingerprint(escape: Escape, subject: ComparableContract | None) -> str:
    """All that is assumed."""
    text = spelled_by_position(scan(escape.text)[0], escape.declaration)
    if subject is None or _only_stops(escape, subject):
        return content_key(escape.kind, text)
    owner, program = subject.declaration, subject.program
    named = under_text(program, owner, owner.tokens_in(escape.span))
    # With checks off, or after `assume false`, whatever is written inside is assumed.
    is_total = escape.kind is EscapeKind.UNCHECKED or (
        escape.kind is EscapeKind.ASSUME and text.rstrip(" )").endswith(" false")
    )
    inside = spelled_by_position(owner.tokens, owner) if is_total else ""
    constraint = "" if owner.kind.is_callable else definition(owner)
    definitions = sorted(definition(d) for d in named if d != owner)
    # Endless running meets any contract alike, so what lies beneath this one makes no difference.
    served = subject.meaning[:-1] if escape.kind is EscapeKind.NONTERMINATION else subject.meaning
    return content_key(escape.kind, text, served, definitions, inside, constraint)
