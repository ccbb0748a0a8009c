"""Pair each declaration of the head with what it was in the base, through moves and renames.

A pairing only chooses what is compared with what. A wrong one makes a change seem larger, and
never hides one.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.fingerprints import Fingerprints
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.renaming import UNRENAMED, Renaming
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import signature_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import spelling

Side = Mapping[Declaration, Program]
"""The declarations of one commit, each with the program that it is read in."""
_Key = Callable[[Declaration], Hashable]


@dataclass(frozen=True)
class History:
    subjects: dict[Declaration, ComparableContract]
    """The declarations of every file that the change can affect."""
    earlier: dict[Declaration, ComparableContract]
    """By the head's declaration."""
    removed: list[ComparableContract]
    renaming: Renaming = UNRENAMED
    suspects: frozenset[Declaration] | None = None
    """If known, the only declarations whose contracts can have changed."""

    @cached_property
    def later(self) -> dict[Declaration, Declaration]:
        """The head's declaration, by the base's."""
        return {before.declaration: now for now, before in self.earlier.items()}

    def is_edited(self, declaration: Declaration) -> bool:
        """Return whether it is new, or its own text differs by more than layout and names."""
        before, now = self.earlier.get(declaration), self.subjects[declaration]
        if before is None or has_same_tokens(before.declaration, declaration):
            return before is None
        return before.prints.text(before.symbol) != now.prints.text(now.symbol)

    def has_new_meaning(self, declaration: Declaration) -> bool:
        if self.suspects is not None and declaration not in self.suspects:
            return False
        if (before := self.earlier.get(declaration)) is None:
            return True
        now = self.subjects[declaration]
        return before.meaning != now.meaning or self.takes_a_new_domain(now)

    def takes_a_new_domain(self, now: ComparableContract) -> bool:
        """Return whether it takes as a value a function whose precondition or frame changed."""
        values = now.analysis.dependencies.taken_as_values(now.symbol) if self._new_domains else ()
        return any(each.declaration in self._new_domains for each in values)

    @cached_property
    def _new_domains(self) -> set[Declaration]:
        """The functions with another precondition or frame."""
        pairs = ((old, self.subjects[d]) for d, old in self.earlier.items() if d.kind.is_function)
        return {
            now.declaration
            for old, now in pairs
            if old.prints.domain(old.symbol) != now.prints.domain(now.symbol)
        }

    def has_new_foundation(self, declaration: Declaration) -> bool:
        """Return whether its contract is stated in a definition that the old one was not."""
        before, now = self.earlier[declaration], self.subjects[declaration]
        old, new = (set(side.prints.foundation(side.symbol)) for side in (before, now))
        return not new <= old

    def promises_no_more(self, declaration: Declaration) -> bool:
        """Return whether every clause of it is one that the base had."""
        before = self.earlier.get(declaration)
        return before is not None and before.form.implies(self.subjects[declaration].form)


def has_same_tokens(old: Declaration, new: Declaration) -> bool:
    return old == new or spelling(old.own_tokens) == spelling(new.own_tokens)


def trace(base: Side, head: Side, old_paths: Mapping[str, str]) -> History:
    """Pair the declarations of two commits. `old_paths` has each moved file's old path."""
    pairing = _Pairing(base, head)
    pairing.match(_place, lambda d: (old_paths.get(d.file, d.file), *_place(d)[1:]))
    pairing.match(lambda old: old.qualified_name, lambda new: new.qualified_name)
    pairing.match_renamed()
    pairing.match_recast()
    renaming = pairing.renaming()
    subjects = {
        d: ComparableContract.of(p, Symbol.of(d), analysis_of(p).fingerprints(renaming))
        for d, p in head.items()
    }
    before = {d: ComparableContract.of(program, Symbol.of(d)) for d, program in base.items()}
    earlier = {now: before[old] for now, old in pairing.pairs.items()}
    # What a refining module used to inherit, and now declares, continues the inherited one.
    for now in pairing.fresh:
        if inherited := _once_inherited(now, earlier):
            earlier[now] = inherited
    return History(subjects, earlier, [before[old] for old in pairing.gone], renaming)


def _place(declaration: Declaration) -> tuple[str, str]:
    return declaration.file, declaration.qualified_name


def _once_inherited(
    now: Declaration, earlier: Mapping[Declaration, ComparableContract]
) -> ComparableContract | None:
    module = earlier.get(now.module) if now.module and now.module.bases else None
    if module is None or now.parent != now.module or not now.kind.is_callable:
        return None
    found = module.analysis.symbols.declared_in(module.declaration.qualified_name, now.name)
    return ComparableContract.of(module.program, found[0]) if found else None


class _Pairing:
    def __init__(self, base: Side, head: Side) -> None:
        self._base, self._head = base, head
        self.gone, self.fresh = list(base), list(head)
        self.pairs: dict[Declaration, Declaration] = {}

    def match(self, old_key: _Key, new_key: _Key) -> None:
        """Pair those that share a key and a kind, in order. A key of None pairs with nothing."""
        candidates: dict[Hashable, list[Declaration]] = defaultdict(list)
        for old in reversed(self.gone) if self.fresh else ():
            candidates[_family(old), old_key(old)].append(old)
        families = {_family(old) for old in self.gone}
        for now in (now for now in self.fresh if _family(now) in families):
            if (key := new_key(now)) is not None and (found := candidates[_family(now), key]):
                self.pairs[now] = found.pop()
        taken = set(self.pairs.values())
        self.gone = [old for old in self.gone if old not in taken]
        self.fresh = [now for now in self.fresh if now not in self.pairs]

    def match_renamed(self) -> None:
        """Pair what is left, the surest keys first. Each pair can make others look alike."""
        for key in (_members, _sibling, _name_and_shape, _sibling_shape, _name, _shape, _promise):
            count = -1
            while self.gone and self.fresh and count != len(self.pairs):
                count = len(self.pairs)
                old, new = self._views()
                self.match(lambda d: key(old, d), lambda d: key(new, d))  # noqa: B023

    def match_recast(self) -> None:
        """Pair a method with the function that it became, or a function with the method."""
        recast = ("method", "function", "predicate")
        gone = {old.qualified_name: old for old in self.gone if old.kind in recast}
        for now in [now for now in self.fresh if now.kind in recast]:
            if old := gone.pop(now.qualified_name, None):
                self.pairs[now] = old
                self.gone.remove(old)
                self.fresh.remove(now)

    def renaming(self) -> Renaming:
        changed = {now: old for now, old in self.pairs.items() if now != old}
        found = Renaming({now: old.qualified_name for now, old in changed.items()})
        for now, old in changed.items():
            if now.kind is DeclarationKind.DATATYPE:
                found.parts.update(((now, a), b) for a, b in _renamed_parts(old, now) if a != b)
        for now, old in changed.items():
            before, after = ([p.name for p in side.parameters] for side in (old, now))
            if before != after and sorted(before) == sorted(after):
                was = analysis_of(self._base[old]).fingerprints().text(Symbol.of(old))
                if was != analysis_of(self._head[now]).fingerprints(found).text(Symbol.of(now)):
                    found.positions[now] = tuple(map(before.index, after))
        moved = {d: name for d, name in found.declarations.items() if name != d.qualified_name}
        is_renamed = moved or found.parts or found.positions
        return replace(found, declarations=moved) if is_renamed else UNRENAMED

    def _views(self) -> tuple["_View", "_View"]:
        """Return both sides, with all that is still unpaired spelled alike."""
        known = self.renaming()
        fresh = replace(known, declarations=known.declarations | dict.fromkeys(self.fresh, "?"))
        gone = Renaming(dict.fromkeys(self.gone, "?"))
        return _View(self._base, gone), _View(self._head, fresh)


@dataclass(frozen=True)
class _View:
    """One commit, with its names spelled so that they can be compared with the other's."""

    side: Side
    renaming: Renaming

    def prints(self, declaration: Declaration) -> Fingerprints:
        return analysis_of(self.side[declaration]).fingerprints(self.renaming)


def _family(declaration: Declaration) -> DeclarationKind:
    kind = declaration.kind
    if kind.is_type:
        return DeclarationKind.TYPE
    return DeclarationKind.FUNCTION if kind.is_function else kind


def _members(view: _View, declaration: Declaration) -> Hashable:
    """Key a module or type by the names inside it."""
    if declaration.kind.is_callable or declaration.body is None:
        return None
    table, symbol = analysis_of(view.side[declaration]).symbols, Symbol.of(declaration)
    is_type = declaration.kind.is_type
    inside = table.members(symbol) if is_type else table.contents(declaration.qualified_name)
    return frozenset(member.declaration.name for member in inside) or None


def _sibling(view: _View, declaration: Declaration) -> Hashable:
    parent = view.renaming.name(declaration.parent)
    return None if parent == "?" else (parent, declaration.name)


def _shape(view: _View, declaration: Declaration) -> Hashable:
    """Key a declaration by its text without its name, or a datatype by its fields' types."""
    prints, symbol = view.prints(declaration), Symbol.of(declaration)
    if declaration.kind is DeclarationKind.DATATYPE:
        cases = signature_of(declaration).constructors
        return tuple(tuple(_head_of(field.type) for field in case.fields) for case in cases)
    return prints.text(symbol)


def _head_of(written: object) -> str:
    name = getattr(written, "name", "")
    return name if name.islower() else ""


def _name_and_shape(view: _View, declaration: Declaration) -> Hashable:
    return declaration.name, _shape(view, declaration)


def _sibling_shape(view: _View, declaration: Declaration) -> Hashable:
    return view.renaming.name(declaration.parent), _shape(view, declaration)


def _name(_: _View, declaration: Declaration) -> Hashable:
    return None if declaration.kind is DeclarationKind.CONSTRUCTOR else declaration.name


def _promise(view: _View, declaration: Declaration) -> Hashable:
    """Key a declaration by its contract, or a function without one by its definition."""
    prints, symbol = view.prints(declaration), Symbol.of(declaration)
    if declaration.kind.is_function and declaration.body and not declaration.ensures:
        return prints.definition(symbol)
    return prints.contract(symbol) if prints.contract(symbol).ensures else None


def _renamed_parts(old: Declaration, new: Declaration) -> Iterator[tuple[str, str]]:
    """Yield the new and old names of constructors and destructors."""
    before, after = ({c.name: c for c in signature_of(d).constructors} for d in (old, new))
    cases = {name: name for name in after if name in before} | _replacing(before, after)
    yield from cases.items()
    for name, old_name in cases.items():
        fields = zip(after[name].fields, before[old_name].fields, strict=False)
        for now, then in fields:
            if now.name not in old.introduces and then.name not in new.introduces:
                yield now.name, then.name


def _replacing(before: Collection[str], after: Collection[str]) -> dict[str, str]:
    """Pair the names that came with those that went, if there are as many of each."""
    gone, fresh = [n for n in before if n not in after], [n for n in after if n not in before]
    return dict(zip(fresh, gone, strict=True)) if len(fresh) == len(gone) else {}
