"""The answer to a question put to Dafny: yes, no, or unknown."""

from enum import Enum
from typing import NoReturn


class Decision(Enum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"
    """Dafny crashed, ran out of time or resources, or could not read the question."""

    def __bool__(self) -> NoReturn:
        raise TypeError("Compare a Decision with one of its members: UNKNOWN is not NO.")
