"""A body that is worth asking Dafny about, as lines that can be dropped one by one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

INDENT = "  "


@dataclass(frozen=True)
class Line:
    """One statement or clause, or a part of one. Its text may span several lines of the file."""

    text: str
    guess: bool = False
    """The body may verify without this line, so it goes if Dafny objects to it."""
    helper: Helper | None = None
    """The declaration that the line calls, or that the body needs if the line is empty."""
    plainer: tuple[str, ...] = ()
    """Texts that do the same wherever Dafny accepts them, the plainest first."""
    is_given: bool = False
    """A person wrote it, so it stays as long as Dafny does not object."""
    gap: str | None = None
    """The blanks before it, if the person wrote it on the same line as the piece before."""
    opens_block: bool = False
    """It starts a statement that may be needless, and that ends at the matching `}`."""
    decreases: str = ""
    """The measure that the body needs. Such a line has no text."""
    is_apart: bool = False
    """A guess that the solver is asked about alone, so that it goes if the solver gives up."""

    def changed(self, change: Callable[[str], str]) -> Line:
        """Change each line of its texts."""

        def whole(text: str) -> str:
            return "\n".join(each and change(each) for each in text.split("\n"))

        return replace(self, text=whole(self.text), plainer=tuple(map(whole, self.plainer)))

    @property
    def margin(self) -> str:
        return self.text.removesuffix(self.text.lstrip())


@dataclass(frozen=True)
class Helper:
    """A new lemma or function that a body needs."""

    name: str
    header: str
    lines: tuple[Line, ...]


class Confidence(IntEnum):
    """How far the contract dictates a body."""

    ARBITRARY = 0
    """It ignores the inputs. If it verifies, the contract is weak."""
    PADDED = 1
    """It does all that the contract describes, and settles what that leaves open."""
    GUESSED = 2
    SHAPED = 3
    """The contract has the shape that the tactic looks for, but may still allow less."""
    IMPLIED = 4

    @property
    def shows_weakness(self) -> bool:
        return self <= Confidence.PADDED


@dataclass(frozen=True)
class Candidate:
    lines: tuple[Line, ...]
    tactic: str
    confidence: Confidence = Confidence.IMPLIED

    @property
    def is_lazy(self) -> bool:
        return self.confidence.shows_weakness


def indented(lines: Iterable[Line], margin: str = INDENT) -> Iterator[Line]:
    return (line.changed(lambda text: margin + text) for line in lines)


def braced(lines: Iterable[Line]) -> tuple[Line, ...]:
    return (Line("{"), *indented(lines), Line("}"))


def measure_of(lines: Sequence[Line]) -> str:
    return next((line.decreases for line in lines if line.decreases), "")


def distinct(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    seen = set()
    for candidate in candidates:
        if (texts := tuple((line.text, line.decreases) for line in candidate.lines)) not in seen:
            seen.add(texts)
            yield candidate
