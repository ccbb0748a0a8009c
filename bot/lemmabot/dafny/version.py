"""Dafny's version numbers, and the names of its nightly builds."""

import re

from lemmabot.errors import LemmabotError

PREFERRED_VERSION = "4.11.0"
HIDE_SINCE = (4, 9)
"""With the `hide` statement came `by` after a call."""
NIGHTLY = re.compile(r"nightly-\d{4}-\d\d-\d\d-(?P<commit>[0-9a-f]{7,40})")
PIN = re.compile(r"v?\d{1,4}(\.\d{1,4}){0,2}|" + NIGHTLY.pattern)


def parse_pin(pinned: str) -> tuple[int, ...]:
    """Return the numbers of a version that a user wrote, or raise if it has none."""
    if not PIN.fullmatch(pinned):
        raise LemmabotError(
            f'{pinned!r} is not a Dafny version. Write one like "4.11.0", or name a nightly build '
            'by its date and commit, like "nightly-2026-05-22-b1f59b5".'
        )
    return parse_version(pinned.removeprefix("v"))


def parse_version(text: str) -> tuple[int, ...]:
    """Return a version's numbers. A nightly build counts as newest, since old ones are deleted."""
    return (5,) if NIGHTLY.fullmatch(text) else tuple(int(part) for part in text.split("."))
