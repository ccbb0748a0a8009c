"""Say what a change did to each contract: equivalent, stronger, or no longer following.

A proof that fails shows nothing, so the last is never called a proven weakening.
"""

from collections.abc import Iterator, Sequence

from lemmabot.dafny.declarations import DeclarationKind
from lemmabot.dafny.lexer import one_line
from lemmabot.dafny.program import Program
from lemmabot.dafny.source import Span
from lemmabot.dafny.verifier import Verifier
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.canonical import Subject
from lemmabot.proofs.comparison import Relation, compare
from lemmabot.proofs.differences import Difference
from lemmabot.proofs.history import History
from lemmabot.proofs.reliance import listed


def changed_contracts(program: Program, history: History) -> list[tuple[Subject, Subject]]:
    """The base's and the head's, for each declaration of the file whose promise differs."""
    return [
        (before, now)
        for declaration in program.outline.declarations
        if declaration.kind.is_callable
        and (before := history.earlier.get(declaration))
        and _has_contract(before, now := history.subjects[declaration])
        and history.has_new_meaning(declaration)
    ]


async def judge_changes(
    verifier: Verifier, program: Program, pairs: Sequence[tuple[Subject, Subject]]
) -> list[Finding]:
    dialect = await verifier.dialect(program)
    differences = [Difference(old, new, dialect) for old, new in pairs]
    to_ask = [d for d in differences if d.copied or not d.is_same_text]
    relations = await compare(verifier, program, to_ask)
    return [
        _changed(difference, relations.get(difference, Relation()))
        for difference in differences
        if difference in to_ask or difference.reimplemented
    ]


def removed_guarantees(history: History) -> Iterator[Finding]:
    for before in history.removed:
        declaration = before.declaration
        is_lemma = declaration.kind is DeclarationKind.LEMMA
        if declaration.kind.is_callable and (is_lemma or before.form.ensures):
            message = f"This {declaration.kind} was removed, and its guarantee with it."
            identity = stable_id(Kind.CONTRACT_CHANGE, declaration.name, before.meaning, None)
            yield _finding(identity, Weight.NEEDS_ACCEPTING, before, message, before.contract_text)


def _has_contract(old: Subject, new: Subject) -> bool:
    """A function without a postcondition is a definition, and counts through those that use it."""
    if old.declaration.kind.is_function:
        return bool(old.form.ensures)
    promised = old.form.ensures or old.form.requires or old.form.frames
    return bool(promised) or (old.form.signature == new.form.signature and old.form != new.form)


def _changed(difference: Difference, relation: Relation) -> Finding:
    old, new = difference.old, difference.new
    weight = Weight.NOTE
    plainly_follows = not difference.copied and new.form.asks_no_more_and_gives_no_less_than(
        old.form
    )
    if difference.is_same_text and not difference.copied:
        code = listed(difference.reimplemented)
        message = f"Its text is the same, and it is now about the edited {code}."
    elif relation.old_follows and relation.new_follows:
        message = "The contract changed, and Dafny proves the new one equivalent to the old."
    elif relation.old_follows or plainly_follows:
        message = "The contract is stronger, or at least as strong: the old one follows from it."
    else:
        weight = Weight.NEEDS_ACCEPTING
        message = (
            "The old guarantee no longer follows: Dafny could not derive it from the new contract."
        )
    if through := [d for d in difference.edited if d not in difference.reimplemented]:
        message += f" It changed through {listed(through)}."
    identity = stable_id(Kind.CONTRACT_CHANGE, new.declaration.name, old.meaning, new.meaning)
    return _finding(identity, weight, new, message, _evidence(difference))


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


def _lines(subject: Subject) -> list[str]:
    first = subject.lineage[0]
    end = first.clauses[0].span.start if first.clauses else first.header.end
    signature = one_line(first.tokens_in(Span(first.span.start, end)))
    return [signature, *subject.contract_text.splitlines()]


def _finding(
    identity: str, weight: Weight, subject: Subject, message: str, evidence: str
) -> Finding:
    declaration = subject.declaration
    name, file, line = declaration.qualified_name, declaration.file, declaration.line
    return Finding(identity, Kind.CONTRACT_CHANGE, weight, name, file, line, message, evidence)
