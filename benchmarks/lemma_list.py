"""Choose lemmas for `real_lemmas`: `python -m benchmarks.lemma_list CLONE... > CSV`.

From each clone it takes the lemmas whose names have the lowest hashes, among those that have a
proof which assumes nothing.
"""

import csv
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline

Row = tuple[str, str, str, int, int]


def proved_lemmas(clone: Path) -> Iterator[Row]:
    for path in sorted(clone.rglob("*.dfy")):
        source = SourceFile.from_text(str(path.relative_to(clone)), path.read_text("utf-8"))
        for each in outline(source).declarations:
            has_proof = each.kind is DeclarationKind.LEMMA and each.body_tokens
            if has_proof and each.body and not escapes_of(each):
                yield clone.name, source.path, each.qualified_name, *each.body


def main(
    clones: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    each: Annotated[int, typer.Option(min=1, help="Lemmas from each clone.")] = 15,
) -> None:
    table = csv.writer(sys.stdout)
    table.writerow(("repository", "file", "name", "start", "end"))
    for clone in clones:
        rows = sorted(proved_lemmas(clone), key=lambda r: hashlib.sha256(r[2].encode()).digest())
        table.writerows(rows[:each])


if __name__ == "__main__":
    typer.run(main)
