"""Word the findings about changed guarantees, and give each its ID."""

from collections.abc import Iterable, Sequence

from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import one_line
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.changed_definitions import Difference
from lemmabot.proofs.implication import Relation, Relations
from lemmabot.text import some_of

_MOST_QUOTED = 5


def about_contract(difference: Difference, relation: Relation) -> Finding:
    old, new = difference.old, difference.new
    if relation.old_follows and relation.new_follows:
        message = "The contract changed, and Dafny proves the new one equivalent to the old."
    elif relation.old_follows:
        message = (
            "The contract is stronger: the old one follows from it, and the reverse was not shown."
        )
    else:
        message = f"The old guarantee no longer follows: {_why_not(relation)}."
    if difference.redefined:
        message += f" It changed through {_names(difference.redefined)}."
    message += "".join(
        f" Where it had `{a}`, it now has `{b}`." for a, b in difference.replaced[:1]
    )
    evidence = _diff([_contract_lines(difference), *_definition_lines(difference)])
    meaning = (old.symbol.qualified_name, old.meaning, new.meaning)
    return _finding(meaning, new.symbol, message, evidence, [difference], relation.old_follows)


def about_definition(
    old: Declaration, group: Sequence[Difference], relations: Relations
) -> Finding:
    """Return the one finding for an edited definition and all the guarantees that rest on it."""
    first = group[0]
    causes = {each: next(s for s in each.causes if s.declaration == old) for each in group}
    now = first.successor(causes[first])
    assert now is not None
    affected = [each for each in group if causes[each] in each.redefined]
    lost = [each for each in affected if each in relations and not relations[each].old_follows]
    if lost:
        why = _why_not(relations[lost[0]])
        message = (
            f"This definition changed, and the old guarantee of {_subjects(lost)} "
            f"no longer follows: {why}."
        )
    elif affected:
        message = (
            "This definition changed. Each contract is stronger or the same: the old one follows."
        )
    elif causes[first] in first.equivalent:
        message = "This definition was rewritten, and Dafny proves it equivalent to the old."
    else:
        message = (
            "This code changed. The contracts about it read as before, and are verified again."
        )
    if len(lost) < len(group):
        message += f" Resting on it: {_subjects(group)}."
    reworded = [each for each in group if not each.is_same_text]
    texts = ([one_line(old.own_tokens)], [one_line(now.declaration.own_tokens)])
    evidence = _diff([texts, *map(_contract_lines, reworded[:_MOST_QUOTED])])
    meaning = (
        old.qualified_name,
        sorted({each.old.prints.value(cause) for each, cause in causes.items()}),
        sorted(
            {each.new.prints.value(s) for each, c in causes.items() if (s := each.successor(c))}
        ),
        sorted(each.new.meaning for each in reworded if not each.new.form.implies(each.old.form)),
    )
    return _finding(meaning, Symbol.of(now.declaration), message, evidence, group, not lost)


def about_replacement(group: Sequence[Difference], relations: Relations) -> Finding:
    """Return the one finding for contracts in which one definition took the place of another."""
    first = group[0]
    lost = [each for each in group if each in relations and not relations[each].old_follows]
    swaps = ", and ".join(f"`{new}` for `{old}`" for old, new in first.replaced[:_MOST_QUOTED])
    message = f"The contracts of {_subjects(group)} now have {swaps}. " + (
        f"The old guarantee of {_subjects(lost)} no longer follows: {_why_not(relations[lost[0]])}."
        if lost
        else "Each is stronger or the same: the old one follows."
    )
    evidence = _diff([*map(_contract_lines, group[:_MOST_QUOTED]), *_definition_lines(first)])
    meaning = sorted((each.old.meaning, each.new.meaning) for each in group)
    return _finding(meaning, (lost or group)[0].new.symbol, message, evidence, group, not lost)


def about_removal(before: ComparableContract) -> Finding:
    declaration = before.declaration
    return Finding(
        stable_id(Kind.CONTRACT_CHANGE, declaration.qualified_name, before.meaning),
        Kind.CONTRACT_CHANGE,
        Weight.NEEDS_ACCEPTING,
        declaration.qualified_name,
        declaration.file,
        declaration.line,
        f"This {declaration.kind} was removed, and its guarantee with it.",
        before.contract_text,
    )


def _finding(
    meaning: object,
    place: Symbol,
    message: str,
    evidence: str,
    group: Sequence[Difference],
    is_harmless: bool,
) -> Finding:
    declaration = place.declaration
    if place.is_inherited:  # its text is in another module, which may well be untouched
        declaration = group[0].new.program.get(place.module) or declaration
    return Finding(
        stable_id(Kind.CONTRACT_CHANGE, meaning),
        Kind.CONTRACT_CHANGE,
        Weight.NOTE if is_harmless else Weight.NEEDS_ACCEPTING,
        place.qualified_name,
        declaration.file,
        declaration.line,
        message,
        evidence,
    )


def _why_not(relation: Relation) -> str:
    if relation.was_asked:
        return "Dafny could not derive it from the new contract"
    return "its signature or a definition changed in a way that Dafny cannot compare across"


def _names(found: Iterable[Symbol]) -> str:
    return some_of(list(dict.fromkeys(symbol.qualified_name for symbol in found)))


def _subjects(group: Iterable[Difference]) -> str:
    return _names(each.new.symbol for each in group)


def _diff(pairs: Iterable[tuple[list[str], list[str]]]) -> str:
    """Return the lines that differ, as in a diff."""
    lines: list[str] = []
    for before, after in pairs:
        lines += (f"- {line}" for line in before if line not in after)
        lines += (f"+ {line}" for line in after if line not in before)
    return "\n".join(lines)


def _contract_lines(difference: Difference) -> tuple[list[str], list[str]]:
    def lines(subject: ComparableContract) -> list[str]:
        first = subject.lineage[0]
        end = first.clauses[0].span.start if first.clauses else first.header.end
        signature = one_line(first.tokens_in(Span(first.span.start, end)))
        return [signature, *subject.contract_text.splitlines()]

    return lines(difference.old), lines(difference.new)


def _definition_lines(difference: Difference) -> list[tuple[list[str], list[str]]]:
    pairs = ((old, difference.successor(old)) for old in difference.redefined[:3])
    return [
        (
            [one_line(old.declaration.own_tokens)],
            [one_line(now.declaration.own_tokens)] if now else [],
        )
        for old, now in pairs
    ]
