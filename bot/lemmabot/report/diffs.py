"""Mark the words that differ in a diff, with a row of carets under each edited line.

    - ensures r > n
                ^
    + ensures r >= n
                ^^

Carets survive a pipe, a log and a Markdown fence alike, which colour would not.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from lemmabot.findings import Finding, Kind
from lemmabot.iterables import by_key

_WORD = re.compile(r"[\w'?]+|[<>=!&|:.]+|\S")
# A clause is compared only with clauses of its kind. A body's brace ends the last one.
_CLAUSE = re.compile(r"[-+]\s*(?:(requires|ensures|reads|modifies|decreases)\s+|\{)")
_LEAST_LIKENESS = 0.5
_MOST_WORDS = 2000  # the comparison takes quadratic time
_WIDTH = 100
# A wrapped line would part from its carets, so a long one keeps only this much around them.
_FAR_FROM_CARETS = re.compile(r"(?<= {24}) {8,}(?= {24})")


def has_diff(finding: Finding) -> bool:
    """Return whether a finding's evidence is a diff, and not plain Dafny text."""
    starts = {line[:2] for line in finding.evidence.splitlines()}
    return finding.kind is Kind.CONTRACT_CHANGE and not starts.isdisjoint(("- ", "+ "))


def with_carets(diff: str) -> str:
    """Return the diff with its edits marked. Lines that are wholly new or gone need no marks."""
    lines = diff.expandtabs(4).splitlines()
    runs = groupby(lines, key=lambda line: line.startswith(("-", "+")))
    return "\n".join(
        line for is_edited, run in runs for line in (_marked(list(run)) if is_edited else run)
    )


def _marked(lines: Sequence[str]) -> Iterator[str]:
    old, new = (by_key(_words(lines, sign)) for sign in "-+")
    carets = [[" "] * len(line) for line in lines]
    for keyword in old.keys() & new.keys():
        for row, word in _differing(old[keyword], new[keyword]):
            carets[row][word.start() : word.end()] = "^" * len(word[0])
    for line, row_of_carets in zip(lines, carets, strict=True):
        marks = re.sub(r"(?<=\^) (?=\^)", "^", "".join(row_of_carets))
        is_all_new = marks.strip() == "^" * len(line[1:].strip())
        if (clause := _CLAUSE.match(line)) and clause[1]:
            marks = " " * clause.end() + marks[clause.end() :]
        if is_all_new or "^" not in marks:
            yield line
        else:
            yield from _shortened(line, marks)


_Word = tuple[int, re.Match[str]]


def _words(lines: Sequence[str], sign: str) -> Iterator[tuple[str, _Word]]:
    """Yield each word on one side of the diff, with its clause's keyword and its line's number."""
    keyword = ""
    for row, line in enumerate(lines):
        if line.startswith(sign):
            if clause := _CLAUSE.match(line):
                keyword = clause[1] or ""
            yield from ((keyword, (row, word)) for word in _WORD.finditer(line, 1))


def _differing(old: Sequence[_Word], new: Sequence[_Word]) -> Iterator[_Word]:
    """Yield nothing if the sides have so little in common that marks would only be noise."""
    if not (old and new) or len(old) + len(new) > _MOST_WORDS:
        return
    before, after = ([word[0] for _, word in side] for side in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    shared = sum(block.size for block in matcher.get_matching_blocks())
    if shared < _LEAST_LIKENESS * min(len(old), len(new)):
        return
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield from (*old[old_start:old_end], *new[new_start:new_end])


def _shortened(line: str, marks: str) -> tuple[str, str]:
    gaps = list(_FAR_FROM_CARETS.finditer(marks)) if len(line) > _WIDTH else []
    for gap in reversed(gaps):
        line = f"{line[: gap.start()]} … {line[gap.end() :]}"
        marks = f"{marks[: gap.start()]}   {marks[gap.end() :]}"
    return line, marks.rstrip()
