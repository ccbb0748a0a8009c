"""Compare a declaration's signature and clauses with the person's, token by token.

A target may gain proof hints and a `decreases` clause, and lose the marks that excused it from
proof. Any other difference is described by the clause in which it lies.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from lemmabot.analysis.assumptions import escapes_of, quoted
from lemmabot.analysis.unfinished import gap_of
from lemmabot.dafny.source.declarations import Attribute, Clause, Declaration
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token, one_line

SPLITTING_HINTS = frozenset({"vcs_split_on_every_assert", "vcs_max_splits", "isolate_assertions"})
TARGET_HINTS = SPLITTING_HINTS | {"induction", "inductionTrigger", "fuel"}

_Item = TypeVar("_Item")


def words(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def surplus(
    items: Iterable[_Item], among: Iterable[_Item], key: Callable[[_Item], Hashable]
) -> list[_Item]:
    """Return the items that are left when each of `among` has cancelled one with the same key."""
    remaining = Counter(map(key, among))
    left = []
    for item in items:
        remaining[key(item)] -= 1
        if remaining[key(item)] < 0:
            left.append(item)
    return left


def needs_repair(target: Declaration) -> bool:
    """Return whether it has a person's own body, and not a placeholder."""
    return target.body is not None and gap_of(target, markers=()) is None


def excuses(target: Declaration) -> list[Span]:
    """The `{:axiom}` and `{:verify false}` marks that a proof replaces."""
    marks = {e.span for e in escapes_of(target) if e.mark in ("axiom", "verify")}
    on_clauses = [attribute for clause in target.clauses for attribute in clause.attributes]
    return [a.span for a in (*target.attributes, *on_clauses) if a.span in marks]


def added_attributes(before: Declaration, after: Declaration) -> list[Attribute]:
    old, new = ([side.tokens_in(a.span) for a in side.attributes] for side in (before, after))
    starts = {tokens[0].start for tokens in surplus(new, old, words)}
    return [attribute for attribute in after.attributes if attribute.span.start in starts]


def new_decreases(before: Declaration, after: Declaration) -> str:
    old, new = (
        [clause.tokens for clause in side.clauses_named("decreases")] for side in (before, after)
    )
    return "" if [*map(words, old)] == [*map(words, new)] else ", ".join(map(one_line, new))


def differences(before: Declaration, after: Declaration, *, is_target: bool) -> Iterator[str]:
    """Phrases such as "drops `ensures r > 0`". There are none only if the headers agree."""
    old_signature, new_signature = _signature(before), _signature(after)
    if words(old_signature) != words(new_signature):
        yield _change(old_signature, new_signature)
    excused = excuses(before) if is_target else []
    for attribute in added_attributes(after, before):
        if attribute.span not in excused:
            yield f"drops {quoted(one_line(before.tokens_in(attribute.span)))}"
    for attribute in added_attributes(before, after):
        is_hint = attribute.name in TARGET_HINTS and after.source.slice(attribute.span)[0] == "{"
        if not (is_target and is_hint):
            yield f"adds {quoted(one_line(after.tokens_in(attribute.span)))}"
    yield from _clause_differences(before, after, is_target)


def _signature(declaration: Declaration) -> list[Token]:
    tokens = declaration.tokens_in(declaration.signature)
    return _without(tokens, [a.span for a in declaration.attributes])


def _clause_differences(before: Declaration, after: Declaration, is_target: bool) -> Iterator[str]:
    # The person's `decreases` is part of the contract, unless it is their proof that is repaired.
    is_hint = is_target and (needs_repair(before) or not before.clauses_named("decreases"))
    old, new = (
        [clause for clause in side.clauses if not (is_hint and clause.keyword == "decreases")]
        for side in (before, after)
    )
    may_drop_marks = is_target and bool(excuses(before))

    def tokens(side: Declaration, clause: Clause) -> list[Token]:
        return _without(side.tokens_in(clause.span), excuses(side) if may_drop_marks else [])

    old_clauses = [tokens(before, clause) for clause in old]
    new_clauses = [tokens(after, clause) for clause in new]
    if [*map(words, old_clauses)] == [*map(words, new_clauses)]:
        return
    dropped = surplus(old_clauses, new_clauses, words)
    added = surplus(new_clauses, old_clauses, words)
    if not dropped and not added:
        yield "reorders the clauses"
    for clause in dropped:
        changed = next((other for other in added if other[0].text == clause[0].text), None)
        if changed is None:
            yield f"drops {quoted(one_line(clause))}"
        else:
            added.remove(changed)
            yield _change(clause, changed)
    yield from (f"adds {quoted(one_line(clause))}" for clause in added)


def _change(old: Sequence[Token], new: Sequence[Token]) -> str:
    return f"changes {quoted(one_line(old), 300)} to {quoted(one_line(new), 300)}"


def _without(tokens: Sequence[Token], spans: Sequence[Span]) -> list[Token]:
    return [token for token in tokens if not any(span.covers(token.start) for span in spans)]
