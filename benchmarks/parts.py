"""Split a set of cases into two thirds to tune on, and a third whose totals alone are looked at."""

import hashlib
from enum import StrEnum


class Part(StrEnum):
    TUNING = "tuning"
    ASIDE = "aside"
    ALL = "all"

    def holds(self, name: str) -> bool:
        is_aside = int(hashlib.sha1(name.encode(), usedforsecurity=False).hexdigest(), 16) % 3 == 0
        return self is Part.ALL or is_aside == (self is Part.ASIDE)
