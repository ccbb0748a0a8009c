"""Pair the contracts that a module or a type has by inheritance, and find those that it lost."""

from collections.abc import Iterator

from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.history import History
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind


def inherited_pairs(
    heir: Declaration, history: History
) -> Iterator[tuple[ComparableContract, ComparableContract]]:
    """Yield both versions of each member that the heir inherits in either commit, if it is news."""
    before, now = history.earlier.get(heir), history.subjects[heir]
    if before is None or not (heir.bases or before.declaration.bases):
        return
    then = _members(before)
    for name, new in _members(now).items():
        old = then.get(name)
        if old and (_is_inherited(old) or _is_inherited(new)) and _is_news(old, new, history):
            yield old, new


def lost_inheritance(
    history: History,
) -> Iterator[tuple[ComparableContract, list[ComparableContract]]]:
    """Yield each heir of the base with the inherited guarantees that it no longer has.

    A member that was removed where it was written is reported there.
    """
    removed = {each.declaration for each in history.removed}
    for old in (*history.earlier.values(), *history.removed):
        now = history.later.get(old.declaration)
        # A class that is gone has no objects left to make promises about.
        if not old.declaration.bases or not (now or old.declaration.kind == "module"):
            continue
        kept = _members(history.subjects[now]) if now else {}
        gone = (each for name, each in _members(old).items() if name not in kept)
        lost = [e for e in gone if _is_inherited(e) and e.declaration not in removed]
        if lost := list(filter(is_guarantee, lost)):
            yield old, lost


def is_now_inherited(removed: Declaration, history: History) -> bool:
    """Return whether an inherited member takes its place. The two are then compared."""
    around = (removed.parent, removed.module)
    heirs = (history.later.get(each) for each in around if each and each.bases)
    pairs = (pair for heir in heirs if heir for pair in inherited_pairs(heir, history))
    return any(old.declaration == removed for old, _ in pairs)


def is_guarantee(contract: ComparableContract) -> bool:
    """Return whether its removal takes a proved statement away."""
    kind = contract.declaration.kind
    return kind.is_callable and (kind is DeclarationKind.LEMMA or bool(contract.form.ensures))


def _members(heir: ComparableContract) -> dict[str, ComparableContract]:
    """Return its callables, inherited or not, by the names that they had within it in the base."""
    table, owner = heir.analysis.symbols, heir.symbol if heir.declaration.kind.is_type else None
    if owner:
        types = (owner, *table.traits_of(owner))
        names = dict.fromkeys(m.declaration.name for each in types for m in table.members(each))
        found = [member for name in names for member in table.member(owner, name)]
    elif heir.declaration.kind is DeclarationKind.MODULE:
        found = table.contents(heir.declaration.qualified_name)
    else:
        return {}

    def name(member: Declaration) -> str:
        path = (member.owner, member) if member.owner and not owner else (member,)
        return ".".join(heir.prints.renaming.name(each).rpartition(".")[2] for each in path)

    return {
        name(s.declaration): ComparableContract(heir.program, s.declaration, heir.prints, s, owner)
        for s in found
        if s.kind.is_callable
    }


def _is_inherited(member: ComparableContract) -> bool:
    if member.heir:
        return member.analysis.symbols.owner(member.symbol) != member.heir
    return member.symbol.is_inherited


def _is_news(old: ComparableContract, new: ComparableContract, history: History) -> bool:
    """Return False for what is compared where it is written, or checked by Dafny as an override."""
    was = history.earlier.get(new.declaration)
    if not _is_inherited(new):
        is_override = new.heir and new.analysis.symbols.overridden(new.symbol)
        return not is_override and not (was and was.symbol == old.symbol)
    if not _is_inherited(old):
        return True
    is_same_member = old.declaration == (was or new).declaration
    if new.heir:
        return bool(new.overrides) or not is_same_member
    if is_same_member and was and was.form != history.subjects[new.declaration].form:
        return False
    return old.meaning != new.meaning
