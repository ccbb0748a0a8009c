"""Keep the lines that LemmaScript generated. Its checker refuses a file that changes one."""

from collections.abc import Iterator

from lemmabot.analysis.assumptions import quoted
from lemmabot.dafny.source.file import SourceFile
from lemmabot.gate.answer import Refusal


def lost_lines(generated: SourceFile, before: SourceFile, after: SourceFile) -> Iterator[Refusal]:
    """Refuse a change to a generated line; to any line if the two files already differ."""
    kept = generated if _first_missing(generated, before) is None else before
    if (line := _first_missing(kept, after)) is not None:
        yield Refusal(
            f"The answer changes the line {quoted(line.strip())}. With {generated.path} beside "
            "this file, an answer may only add whole lines."
        )


def _first_missing(part: SourceFile, whole: SourceFile) -> str | None:
    remaining = iter(whole.text.splitlines())
    return next((line for line in part.text.splitlines() if line not in remaining), None)
