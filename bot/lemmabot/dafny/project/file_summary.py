"""Sum up what ties a Dafny file to others: what it includes, declares and spells."""

from dataclasses import dataclass
from itertools import pairwise

from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import Include, outline
from lemmabot.memo import cached_on_argument

STANDARD_LIBRARY = "Std"


@dataclass(frozen=True)
class FileSummary:
    """It is kept for every file that was read, unlike an outline, which is far larger."""

    source: SourceFile
    includes: tuple[Include, ...]
    declared: frozenset[str]
    """The names of its top-level declarations, dotted as they are written."""
    modules: frozenset[str]
    """The word that names each of its top-level modules: `B` of `module A.B`."""
    offered: frozenset[str]
    """Words, one of which another file has to write in order to use this one."""
    words: frozenset[str]
    has_only_modules: bool
    names_standard_library: bool
    hides_standard_library: bool
    """It gives the name `Std` a meaning of its own."""

    def may_use(self, other: "FileSummary") -> bool:
        """Return whether it spells a name of the other file. A module sees only other modules."""
        return not self.words.isdisjoint(other.modules if self.has_only_modules else other.offered)


@cached_on_argument
def summarize(source: SourceFile) -> FileSummary:
    found = outline(source)
    top = [d for d in found.declarations if d.parent is None]
    named = [d for d in top if d.kind is not DeclarationKind.IMPORT]
    words = frozenset(token.text.removesuffix("?") for token in found.tokens)
    writes_standard = STANDARD_LIBRARY in words
    return FileSummary(
        found.source,
        found.includes,
        frozenset(d.name for d in named),
        frozenset(_last_word(d.name) for d in top if d.kind is DeclarationKind.MODULE),
        frozenset(_last_word(name) for d in top for name in (d.name, *d.introduces)) - {""},
        words,
        all(d.kind is DeclarationKind.MODULE for d in top),
        writes_standard
        and (
            any(STANDARD_LIBRARY in d.bases for d in found.declarations)
            or any((a.text, b.text) == (STANDARD_LIBRARY, ".") for a, b in pairwise(found.tokens))
        ),
        writes_standard and any(map(_is_called_std, found.declarations)),
    )


def _last_word(name: str) -> str:
    return name.rpartition(".")[2].removesuffix("?")


def _is_called_std(declaration: Declaration) -> bool:
    if declaration.kind is DeclarationKind.IMPORT:
        is_alias = STANDARD_LIBRARY not in (path.partition(".")[0] for path in declaration.bases)
        return is_alias and declaration.name == STANDARD_LIBRARY
    parameters = (parameter.name for parameter in declaration.parameters)
    return STANDARD_LIBRARY in (*declaration.name.split("."), *parameters)
