"""Sum up what ties a Dafny file to others: what it declares, includes and imports."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import Include, outline

STANDARD_LIBRARY = "Std"

_NAMESPACES = (DeclarationKind.MODULE, DeclarationKind.IMPORT)


@dataclass(frozen=True)
class FileSummary:
    """It is kept for every file that was read, unlike an outline, which is far larger."""

    source: SourceFile
    includes: tuple[Include, ...]
    declared: frozenset[str]
    """The names of its top-level declarations, dotted as they are written."""
    modules: frozenset[str]
    """Those of them that are modules."""
    offered: frozenset[str]
    """Words, one of which another file has to write in order to use this one."""
    imported: frozenset[str]
    """The full name of each module that one of its imports or refinements could mean."""
    words: frozenset[str]
    has_only_modules: bool
    names_standard_library: bool
    hides_standard_library: bool
    """It gives the name `Std` a meaning of its own."""


def summarize(source: SourceFile) -> FileSummary:
    found = outline(source)
    top = [d for d in found.declarations if d.parent is None]
    named = [d for d in top if d.kind is not DeclarationKind.IMPORT]
    words = frozenset(token.text.removesuffix("?") for token in found.tokens)
    imported = frozenset(name for d in found.declarations for name in _modules_named_by(d))
    writes_standard = STANDARD_LIBRARY in words
    return FileSummary(
        found.source,
        found.includes,
        frozenset(d.name for d in named),
        frozenset(d.name for d in top if d.kind is DeclarationKind.MODULE),
        frozenset(last_word(name) for d in named for name in (d.name, *d.introduces)) - {""},
        imported,
        words,
        all(d.kind is DeclarationKind.MODULE for d in top),
        writes_standard
        and (
            STANDARD_LIBRARY in imported
            or any((a.text, b.text) == (STANDARD_LIBRARY, ".") for a, b in pairwise(found.tokens))
        ),
        writes_standard and any(map(_is_called_std, found.declarations)),
    )


def last_word(name: str) -> str:
    """Return the word that whoever uses a name has to write: `B` of `module A.B`."""
    return name.rpartition(".")[2].removesuffix("?")


def prefixes(name: str) -> list[str]:
    """Return `A`, `A.B` and `A.B.C` for `A.B.C`."""
    return list(accumulate(name.split("."), lambda outer, inner: f"{outer}.{inner}"))


def _modules_named_by(declaration: Declaration) -> Iterator[str]:
    """A path is looked up in each module around it."""
    for path in declaration.bases if declaration.kind in _NAMESPACES else ():
        yield path
        yield from (f"{scope}.{path}" for scope in prefixes(declaration.qualified_name)[:-1])


def _is_called_std(declaration: Declaration) -> bool:
    if declaration.kind is DeclarationKind.IMPORT:
        is_alias = STANDARD_LIBRARY not in (path.partition(".")[0] for path in declaration.bases)
        return is_alias and declaration.name == STANDARD_LIBRARY
    parameters = (parameter.name for parameter in declaration.parameters)
    return STANDARD_LIBRARY in (*declaration.name.split("."), *parameters)
