"""Which lines of a file a review comment may stand on: those inside one hunk of its diff."""

import re

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet


def commentable_lines(diff: bytes) -> list[range]:
    """The head's line numbers in each hunk of one file's diff."""
    # unidiff misreads some file names, so it is given the hunks under names of our own.
    first_hunk = re.search(rb"^@@ ", diff, re.MULTILINE)
    # GitHub takes a file with NUL bytes, such as UTF-16, for binary, and shows no lines of it.
    if first_hunk is None or b"\0" in diff:
        return []
    text = diff[first_hunk.start() :].decode("utf-8", "surrogateescape")
    try:
        files = PatchSet("--- a/file\n+++ b/file\n" + text)
    except UnidiffParseError:
        return []  # the findings become annotations, which need no hunk
    hunks = (hunk for file in files for hunk in file)
    return [range(hunk.target_start, hunk.target_start + hunk.target_length) for hunk in hunks]


def within_one_hunk(hunks: list[range], first_line: int, last_line: int) -> bool:
    return any(first_line in hunk and last_line in hunk for hunk in hunks)
