"""Find the Dafny version that a repository pins."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lemmabot.dafny.project.survey.scripts import Script
from lemmabot.dafny.version import NIGHTLY, parse_version

_PIN = re.compile(
    r"""dafny[-_]?version["']?\s*[:=?]*\s*["']?(?:\$\{\w+:-)?v?(4\.\d+(?:\.\d+)?)
    | dafny-(4\.\d+\.\d+)-(?:x64|arm64)
    | dafny(?:[-_]?version)?["']?\s*[-:=?]*\s*["']?(nightly-\d{4}-\d\d-\d\d-[0-9a-f]{7,40})
    | install\b.*\bdafny\b.*--version[ =]["']?(4\.\d+\.\d+)
    | "dafny"\s*:\s*\{\s*"version"\s*:\s*"(4\.\d+\.\d+)""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Pin:
    version: str
    file: str


def pins_in(scripts: Sequence[Script]) -> list[Pin]:
    """Return each Dafny 4 that is named, the one to use first.

    That is the one from the most trusted file. Of equals it is a release rather than a nightly
    build, which is soon deleted; then the most frequent, and then the newest.
    """
    named = [
        (script, next(filter(None, found.groups())))
        for script in scripts
        for found in _PIN.finditer(script.text)
    ]
    counts = Counter((script.rank, version) for script, version in named)

    def doubt(mention: tuple[Script, str]) -> tuple[int, ...]:
        script, version = mention
        newness = (-part for part in parse_version(version))
        return script.rank, bool(NIGHTLY.match(version)), -counts[script.rank, version], *newness

    pins: dict[str, Pin] = {}
    for script, version in sorted(named, key=doubt):
        pins.setdefault(version, Pin(version, script.path))
    return list(pins.values())
