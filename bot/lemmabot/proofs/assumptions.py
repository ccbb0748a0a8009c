"""Find what is trusted instead of proved, and tell what the change added from what was there.

An assumption's ID covers all that it assumes: its text, the definitions that it names, and the
contract that it serves. So an old axiom is new again when a predicate under it changes.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from lemmabot.dafny.declarations import Declaration, DeclarationKind
from lemmabot.dafny.escapes import Escape, EscapeKind, escapes_in
from lemmabot.dafny.names import mentions, reach
from lemmabot.dafny.outline import Outline
from lemmabot.dafny.program import Program
from lemmabot.dafny.targets import is_axiom
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.canonical import Subject, definition, words
from lemmabot.proofs.history import History
from lemmabot.proofs.selection import Selection
from lemmabot.proofs.unfinished import is_abstract, is_open_in_abstract_module, refined_modules


@dataclass(frozen=True)
class Assumption:
    finding: Finding
    declaration: Declaration | None


def find_assumptions(
    selection: Selection, history: History, unfinished: Collection[Declaration]
) -> list[Assumption]:
    """`unfinished` declarations are reported as that, and their `assume false` not again."""
    programs = [unit.program for unit in selection.units]
    earlier = [*(unit.before for unit in selection.units if unit.before), *selection.deleted]
    unmatched = Counter(found.finding.id for found in _all_in(earlier, {}))
    assumptions = []
    for found in _all_in(programs, history.subjects):
        if found.declaration not in unfinished:
            is_new = unmatched[found.finding.id] <= 0
            unmatched[found.finding.id] -= 1
            assumptions.append(Assumption(replace(found.finding, new=is_new), found.declaration))
    return assumptions


def _all_in(programs: list[Program], subjects: dict[Declaration, Subject]) -> Iterator[Assumption]:
    refined = {
        name
        for program in programs
        for module in program.outline.declarations
        if module.kind is DeclarationKind.MODULE and module.bases and not is_abstract(module)
        for name in refined_modules(program, module)
    }
    for program in programs:
        for escape in (*escapes_in(program.outline), *_bodiless(program, refined)):
            owner = escape.declaration
            subject = (subjects.get(owner) or Subject(program, owner)) if owner else None
            yield Assumption(_finding(program.outline, escape, subject), owner)


def _bodiless(program: Program, refined: Collection[str]) -> Iterator[Escape]:
    """Promises without a body that carry no mark of their own."""
    for declaration in program.outline.declarations:
        if declaration.body is None and (why := _why_trusted(program, declaration, refined)):
            marked = is_axiom(declaration) or declaration.attribute("extern")
            if not marked:
                yield Escape(EscapeKind.AXIOM, declaration, declaration.name_span, why, why)


def _why_trusted(program: Program, declaration: Declaration, refined: Collection[str]) -> str:
    module, owner = declaration.module, declaration.parent
    if module and is_open_in_abstract_module(declaration):
        is_refined = module.qualified_name in refined
        return "" if is_refined else "It has no body, and no concrete module refines its module"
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


def _finding(found: Outline, escape: Escape, subject: Subject | None) -> Finding:
    owner = escape.declaration
    # Where nothing is promised, `expect` can only stop the program, as in a test.
    is_harmless = escape.kind is EscapeKind.EXPECT and subject and not subject.form.ensures
    return Finding(
        stable_id(Kind.ASSUMPTION, escape.kind, *_what_is_assumed(escape, subject)),
        Kind.ASSUMPTION,
        Weight.NOTE if is_harmless else Weight.NEEDS_ACCEPTING,
        owner.qualified_name if owner else "",
        found.source.path,
        found.source.line_of(escape.span.start),
        f"{escape.message}.",
        subject.contract_text if subject and owner and owner.body is None else "",
    )


def _what_is_assumed(escape: Escape, subject: Subject | None) -> list[object]:
    text = "".join(escape.text.split())
    if subject is None:
        return [text]
    owner, program = subject.declaration, subject.program
    named = mentions(program, owner, owner.tokens_in(escape.span))
    beneath = {d for first in named for d in (first, *reach(program, first, values=True))}
    definitions = sorted(
        definition(d) for d in beneath if d.kind.is_function or not d.kind.is_callable
    )
    # With checks off, whatever is written inside is assumed.
    inside = words(owner.tokens) if escape.kind is EscapeKind.UNCHECKED else ""
    constraint = "" if owner.kind.is_callable else definition(owner)
    return [owner.name, text, subject.meaning, definitions, inside, constraint]
