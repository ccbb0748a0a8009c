"""Say what a change did to each contract: equivalent, stronger, or no longer following.

A proof that fails shows nothing, so the last is never called a proven weakening.
"""

import asyncio
import re
from collections.abc import Iterator

from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.probes.runner import Prober
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import one_line
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.changed_definitions import Difference
from lemmabot.proofs.history import History
from lemmabot.proofs.implication import Relation, compare
from lemmabot.proofs.reliance import listed

_NOT_DERIVED = "Dafny could not derive it from the new contract"
_NOT_COMPARABLE = "its signature or a definition changed in a way that Dafny cannot compare across"


async def judge_changes(
    prober: Prober, program: Program, dialect: Dialect, history: History
) -> list[Finding]:
    differences = await asyncio.to_thread(_differences, program, dialect, history)
    relations = await compare(prober, program, [d for d in differences if _needs_comparing(d)])
    return [_changed(difference, relations.get(difference)) for difference in differences]


def _differences(program: Program, dialect: Dialect, history: History) -> list[Difference]:
    """One for each declaration of the file whose promise is not what it was."""
    differences = (
        Difference(before, now, dialect)
        for declaration in program.outline.declarations
        if declaration.kind.is_callable
        and (before := history.earlier.get(declaration))
        and _has_contract(before, now := history.subjects[declaration])
        and history.has_new_meaning(declaration)
    )
    return [d for d in differences if _needs_comparing(d) or d.reimplemented]


def _needs_comparing(difference: Difference) -> bool:
    return bool(difference.copied) or not difference.is_same_text or difference.has_rebound_alias


def removed_guarantees(history: History) -> Iterator[Finding]:
    for before in history.removed:
        declaration = before.declaration
        is_lemma = declaration.kind is DeclarationKind.LEMMA
        if declaration.kind.is_callable and (is_lemma or before.form.ensures):
            message = f"This {declaration.kind} was removed, and its guarantee with it."
            identity = stable_id(Kind.CONTRACT_CHANGE, declaration.qualified_name, before.meaning)
            yield _finding(identity, Weight.NEEDS_ACCEPTING, before, message, before.contract_text)


def _has_contract(old: ComparableContract, new: ComparableContract) -> bool:
    """What promises nothing can only come to ask more of its callers.

    A function without a postcondition is a definition, and counts through those that use it.
    """
    if old.form.ensures:
        return True
    if old.declaration.kind.is_function:
        return old.form.signature == new.form.signature and old.form.requires != new.form.requires
    # A `nat` is a clause in all but name. Any other new signature is simply another method.
    before, after = (re.sub(r"\bnat\b", "int", repr(side.form.signature)) for side in (old, new))
    return before == after


def _changed(difference: Difference, relation: Relation | None) -> Finding:
    old, new = difference.old, difference.new
    weight = Weight.NOTE
    has_same_terms = not difference.copied and not difference.has_rebound_alias
    if not _needs_comparing(difference):
        code = listed(difference.reimplemented)
        message = f"Its text is the same, and it is now about the edited {code}."
    elif relation and relation.old_follows and relation.new_follows:
        message = "The contract changed, and Dafny proves the new one equivalent to the old."
    elif (relation and relation.old_follows) or (has_same_terms and new.form.implies(old.form)):
        message = (
            "The contract is stronger: the old one follows from it, and the reverse was not shown."
        )
    else:
        weight = Weight.NEEDS_ACCEPTING
        why = _NOT_DERIVED if relation else _NOT_COMPARABLE
        message = f"The old guarantee no longer follows: {why}."
    if through := [d for d in difference.edited if d not in difference.reimplemented]:
        message += f" It changed through {listed(through)}."
    meaning: object = (new.declaration.qualified_name, old.meaning, new.meaning)
    if _is_only_about_types(difference):
        added = set(new.beneath.values()) - set(old.beneath.values())
        meaning = (sorted(map(difference.both_versions, difference.edited)), sorted(added))
        message += " Accepting this covers every contract that changed in just that way."
    identity = stable_id(Kind.CONTRACT_CHANGE, meaning)
    return _finding(identity, weight, new, message, _evidence(difference))


def _is_only_about_types(difference: Difference) -> bool:
    """A field added to a central datatype touches a hundred contracts, and is one decision."""
    kinds = {d.kind for d in difference.edited if d not in difference.reimplemented}
    is_incomparable = not kinds.isdisjoint((DeclarationKind.DATATYPE, DeclarationKind.NEWTYPE))
    return is_incomparable and difference.is_same_text and not difference.has_shadowed_names


def _evidence(difference: Difference) -> str:
    """The lines that differ, as in a diff."""
    before, after = _lines(difference.old), _lines(difference.new)
    for old in difference.edited[:3]:
        if old not in difference.reimplemented:
            successor = difference.successor(old)
            before.append(one_line(old.own_tokens))
            after += [one_line(successor.own_tokens)] if successor else []
    gone = [f"- {line}" for line in before if line not in after]
    return "\n".join([*gone, *(f"+ {line}" for line in after if line not in before)])


def _lines(subject: ComparableContract) -> list[str]:
    first = subject.lineage[0]
    end = first.clauses[0].span.start if first.clauses else first.header.end
    signature = one_line(first.tokens_in(Span(first.span.start, end)))
    return [signature, *subject.contract_text.splitlines()]


def _finding(
    identity: str, weight: Weight, subject: ComparableContract, message: str, evidence: str
) -> Finding:
    declaration = subject.declaration
    name, file, line = declaration.qualified_name, declaration.file, declaration.line
    return Finding(identity, Kind.CONTRACT_CHANGE, weight, name, file, line, message, evidence)
