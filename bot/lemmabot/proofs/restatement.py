"""Write the base's contracts and definitions into a scratch copy of the head.

An old definition is copied in under another name. Every other name has to mean there what it
meant in the base; where one does not, the old text cannot be stated, and nothing is asked.
"""

from collections.abc import Iterable, Iterator, Mapping

from lemmabot.analysis.dependencies import private_text
from lemmabot.analysis.names import names
from lemmabot.analysis.probes.text import renamed, transparent_text
from lemmabot.analysis.symbols import Symbol, symbols
from lemmabot.dafny.project.scratch import Edit, add_after
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.proofs.changed_definitions import Difference

OLD = "_lemmabot_old"

Copy = tuple[Difference, Symbol]
"""A definition of the base, with a contract that rests on it."""


def can_restate(difference: Difference, copied: Iterable[Symbol], *, contract: bool) -> bool:
    """Return whether the copies, and the old contract too, would keep their meaning in the head."""
    places = {old: _place_for(old, difference) for old in copied}
    if not all(place and _can_be_copied(old) for old, place in places.items()):
        return False
    texts = [(old.declaration, old, Symbol.of(place)) for old, place in places.items() if place]
    if contract:
        old, new = difference.old, difference.new
        texts += ((version, old.symbol, new.symbol) for version in old.lineage)
    return all(reads_the_same(difference, *text) for text in texts)


def new_spellings(copies: Iterable[Copy], differences: Iterable[Difference]) -> dict[str, str]:
    """Return how old text must spell what is copied, and what the head has renamed."""
    spellings: dict[str, str] = {}
    for difference in differences:
        renaming = difference.history.renaming
        spellings |= {old: new for (_, new), old in renaming.parts.items()}
        for old in difference.old.beneath.values() if renaming.declarations else ():
            now = difference.successor(old)
            if now and now.declaration.name != old.declaration.name:
                spellings[old.declaration.name] = now.declaration.name
    return spellings | {old.declaration.name: old.declaration.name + OLD for _, old in copies}


def copy_edits(copies: Iterable[Copy], spellings: Mapping[str, str]) -> Iterator[Edit]:
    for old, difference in {old: difference for difference, old in copies}.items():
        if place := _place_for(old, difference):
            text = transparent_text(difference.old.program, old.declaration)
            yield add_after(place, renamed(text, spellings))


def _can_be_copied(old: Symbol) -> bool:
    """A copy of a class or a datatype would be another type altogether."""
    kind = old.declaration.kind
    is_value = kind.is_function or kind in (DeclarationKind.CONST, DeclarationKind.TYPE)
    return is_value and not old.is_inherited


def _place_for(old: Symbol, difference: Difference) -> Declaration | None:
    """Return a declaration of the head in the same scope, after which the copy can stand."""
    if now := difference.successor(old):
        return None if now.is_inherited else now.declaration
    scope = old.qualified_name.removesuffix(old.declaration.name)
    return next(
        (d for d in difference.program.declarations if d.qualified_name == scope + d.name), None
    )


def reads_the_same(difference: Difference, text: Declaration, then: Symbol, now: Symbol) -> bool:
    """Return whether each name in an old text, read at `now`, means what it meant at `then`."""
    old, new = difference.old, difference.new
    before = names(old.program).resolution(text, then)
    after = names(new.program).resolution(text, now)
    body = text.body if then == old.symbol and text.kind.is_callable else private_text(text)
    for offset, meant in before.referents.items():
        if (body and body.covers(offset)) or not meant.symbols or meant.symbols == (then,):
            continue
        successors = [difference.successor(symbol) for symbol in meant.symbols]
        pairs = list(zip(meant.symbols, successors, strict=True))
        if any(b and b.declaration in new.prints.renaming.positions for _, b in pairs):
            return False
        if any(b is None or a.declaration.name != b.declaration.name for a, b in pairs):
            continue  # it is spelled anew
        found = after.referents.get(offset)
        if found and found.is_guess and not meant.is_guess:
            continue  # Dafny finds it through a copy or a new name, or else refuses the probe
        if found is None or set(found.symbols) != set(successors):
            return False
        if meant.part and any(_moved(difference, meant.part, a, b) for a, b in pairs if b):
            return False
    return before.is_readable


def _moved(difference: Difference, parameter: str, old: Symbol, new: Symbol) -> bool:
    """Return whether a named argument would go to another parameter."""
    sides = ((difference.old.program, old), (difference.new.program, new))
    before, after = (
        [formal.name == parameter for formal in symbols(program).versions(symbol)[0].parameters]
        for program, symbol in sides
    )
    return before != after
