"""Say from Dafny's translation into Boogie whether a declaration's guarantee differs."""

import re
from collections import Counter

from benchmarks.translation import Translation

_BOUND = re.compile(r"Tclass\.[\w.]+\(|le_boogie\((?:LitInt\()?0\)?,")
"""A `nat`; or a named type, which for a class is the one without `null`."""
_VALUES = ("datatype", "type", "newtype")


def has_changed(before: Translation, after: Translation, name: str) -> bool:
    """With no postcondition, types count where they promise less, or demand more."""
    declaration = before.declared[name].declaration
    if declaration.kind.is_type:
        return name in after.declared and bool(_inherited(before, name) - _inherited(after, name))
    if declaration.kind == "var":
        return _promises_less(before, after, before.defined[name], after.defined[name])
    if not declaration.kind.is_callable:
        return False
    if _has_postcondition(before, name):
        return any(
            part(before, name) != part(after, name)
            for part in (Translation.guarantee, _frames, _outputs)
        )
    return name in after.declared and (
        _demands(before, name) != _demands(after, name)
        or _frames(before, name) != _frames(after, name)
        or _promises_less(before, after, _outputs(before, name), _outputs(after, name))
        or _promises_less(after, before, _inputs(after, name), _inputs(before, name))
    )


def _has_postcondition(side: Translation, name: str) -> bool:
    return any(clause.startswith("ensures") for clause in side.stated[name])


def _inherited(side: Translation, name: str) -> set[str]:
    """Return the members with postconditions that a type has from its traits alone."""
    traits = {t for t in side.names_in(side.defined[name]) - {name} if _kind(side, t) == "trait"}
    members = (each.rpartition(".") for each in side.declared if _has_postcondition(side, each))
    return {m for owner, _, m in members if owner in traits and f"{name}.{m}" not in side.declared}


def _demands(side: Translation, name: str) -> object:
    """Return the preconditions, with the definitions beneath them."""
    clauses = {c for c in side.stated[name] if c.startswith("requires")}
    written = {c for c in clauses if not c.startswith(("requires axiom", "requires function"))}
    written |= {found[1] for c in clauses if (found := re.search(r"#requires\(.*?\) == (.*)", c))}
    return written, side.definitions_under(side.names_in(written) - {name})


def _frames(side: Translation, name: str) -> set[str]:
    modifies = {clause for clause in side.stated[name] if "$Heap[$o]" in clause}
    reads = (re.search(r"\$f: Field\S* :: (.*?) ==> read", text) for text in side.defined[name])
    return modifies | {found[1] for found in reads if found}


def _inputs(side: Translation, name: str) -> set[str]:
    headers = (clause for clause in side.stated[name] if clause.startswith("procedure"))
    return {header.partition("(")[2].partition(" returns (")[0] for header in headers}


def _outputs(side: Translation, name: str) -> set[str]:
    if side.declared.get(name) and side.declared[name].declaration.kind.is_function:
        return {text.partition("==>")[2] for text in side.derived[name] if "$IsAlloc" not in text}
    return {clause.partition(" returns (")[2] for clause in side.stated[name]}


def _promises_less(first: Translation, second: Translation, was: set[str], now: set[str]) -> bool:
    """Return whether types lose a bound, or a constraint of theirs is defined otherwise."""
    (bounds, constraints), (kept, others) = _bounds(first, was), _bounds(second, now)
    return bool(bounds - kept) or any(others.get(k, v) != v for k, v in constraints.items())


def _bounds(side: Translation, texts: set[str]) -> tuple[Counter[str], dict[str, object]]:
    """Count the bounds in types and in the datatypes that they hold, and read their constraints."""
    reached, seen = list(texts), set[str]()
    for text in reached:
        fresh = {each for each in side.names_in([text]) - seen if _kind(side, each) in _VALUES}
        seen |= fresh
        reached += (t for each in fresh for t in side.defined[each] if "<==>" in t and "$Is(" in t)
    found = (
        b
        for text in reached
        if not text.startswith("axiom") or "#" in text
        for b in _BOUND.findall(text)
    )
    bounds = Counter(
        "nat" if "_System.nat" in bound or "Tclass" not in bound else bound for bound in found
    )
    subsets = (each for each in seen if _kind(side, each) != "datatype")
    return bounds, {each: side.definitions_under({each}) for each in subsets}


def _kind(side: Translation, name: str) -> str:
    return side.declared[name].declaration.kind
