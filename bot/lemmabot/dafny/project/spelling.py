"""Find which declarations may use which, from the words in their text alone.

A name counts under any qualifier. So the answers can hold too much, but do not depend on how
lemmabot resolves names.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Attribute, Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import Token
from lemmabot.iterables import by_key, reachable

FAILURE_MEMBERS = ("IsFailure", "PropagateFailure", "Extract")
"""What `:-` calls without naming them."""


def names_of(declaration: Declaration) -> Iterable[str]:
    """Yield the words by which other text can reach it."""
    yield from (declaration.name, *declaration.introduces)
    if declaration.kind is DeclarationKind.CONSTRUCTOR and declaration.parent:
        yield declaration.parent.name
    if declaration.kind is DeclarationKind.ITERATOR:
        yield "MoveNext"


def mentions(declaration: Declaration, tokens: Sequence[Token]) -> set[str]:
    """Return the words in some of a declaration's tokens, and those that Dafny adds to them."""
    words = {token.text for token in tokens}
    words |= {w.removeprefix("reveal_").removesuffix("?") for w in words}
    if ":-" in words:
        words.update(FAILURE_MEMBERS)
    if has_autocontracts(declaration):
        words.add("Valid")
    return words


def has_autocontracts(declaration: Declaration) -> bool:
    return any(d.attribute("autocontracts") for d in declaration.with_enclosing())


def auto_requires_mark(declaration: Declaration) -> Attribute | None:
    """Return its own `{:autoReq}` or `@AutoRequires`."""
    return declaration.attribute("autoreq") or declaration.attribute("autorequires")


def leading_to(
    targets: Iterable[Declaration], spelled: Mapping[Declaration, set[str]]
) -> set[Declaration]:
    """Return the targets, and all that spell one of them, directly or through others."""
    members = (d for d in spelled if d.kind not in ("module", "import", "export"))
    users = by_key((name, user) for user in members for name in spelled[user])
    return set(reachable(targets, lambda d: [u for n in names_of(d) for u in users.pop(n, ())]))


def refines(declaration: Declaration) -> bool:
    return declaration.kind is DeclarationKind.MODULE and bool(declaration.bases)


def refined_modules(program: Program, heirs: Collection[Declaration]) -> set[Declaration]:
    """Return all that these modules may refine, by the last part of each name and its aliases."""
    found: set[Declaration] = set()
    while names := {base.rpartition(".")[2] for heir in heirs for base in heir.bases}:
        heirs = {
            d
            for d in program.declarations
            if d.kind in ("module", "import") and d.name.rpartition(".")[2] in names
        } - found
        found |= heirs
    return found
