"""Turn a change to a file into a review suggestion: the fewest whole lines that hold it."""

from collections.abc import Sequence

from lemmabot.dafny.source.file import LINE_END, SourceFile
from lemmabot.findings import Suggestion
from lemmabot.text import printable


def suggestion_between(old: SourceFile, new: SourceFile) -> Suggestion | None:
    """Return the lines that differ. An insertion also takes the line before it."""
    before, after = LINE_END.split(old.text), LINE_END.split(new.text)
    if before == after:
        return None
    same_start = _common_length(before, after)
    same_end = _common_length(before[same_start:][::-1], after[same_start:][::-1])
    if same_start + same_end == len(before):
        same_start -= 1
    text = "".join(f"{line}\n" for line in after[same_start : len(after) - same_end])
    # Stray bytes cannot travel in a comment, and accepting it would rewrite them.
    if printable(text) != text or same_start < 0:
        return None
    return Suggestion(old.path, same_start + 1, len(before) - same_end, text)


def _common_length(one: Sequence[str], other: Sequence[str]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
