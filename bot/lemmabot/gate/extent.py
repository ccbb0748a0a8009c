"""Choose how much of a file the gate has Dafny verify beside the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from lemmabot.dafny.project.difference import (
    after_one_lemma_edit,
    bears_on_other_proofs,
    reads_the_same,
)
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.spelling import has_autocontracts, refines
from lemmabot.dafny.source.declarations import Declaration


class Depth(Enum):
    EXCERPT = auto()
    """The answers alone, in an excerpt. It serves a search, whose result is judged again."""
    ANSWERS = auto()
    """The real bytes: the answers, all that they rely on, and whatever they can break."""
    FILE = auto()
    """The real bytes, and every declaration of the file."""


@dataclass(frozen=True)
class Extent:
    depth: Depth = Depth.FILE
    failing: frozenset[str] = frozenset()
    """What failed before the answers. It is not verified again, and never counts as proved."""


def neighbours(
    before: Program, after: Program, new: Sequence[Declaration], depth: Depth
) -> Sequence[Declaration]:
    """Return the declarations of the answers' file that have to be verified with them.

    This holds only for a Dafny whose queries leave out what a proof does not use.
    """
    file = new[0].file
    if depth is Depth.ANSWERS and reads_the_same(before, after):  # an empty proof for `// TODO`
        return new
    if wanted := after_one_lemma_edit(before, after):
        return [declaration for declaration in wanted if declaration.file == file]
    everything = after.outlines[file].declarations
    is_seen_from_outside = any(
        (d.kind.is_function and before.get(d.qualified_name)) or has_autocontracts(d) for d in new
    )
    is_inherited = any(map(refines, everything))
    if depth is not Depth.ANSWERS or is_seen_from_outside or is_inherited:
        return everything
    return everything if changes_other_proofs(before, after, new) else new


def changes_other_proofs(before: Program, after: Program, new: Sequence[Declaration]) -> bool:
    """Return whether other proofs can see the answers, or what the answers replace."""
    edits = {d: [*(before.get(d.qualified_name) or d).tokens, *d.tokens] for d in new}
    return bears_on_other_proofs(after, edits)
