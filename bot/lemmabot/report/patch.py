"""Write edited files as a patch that `git apply` takes."""

from collections.abc import Mapping
from difflib import unified_diff

from lemmabot.text import decode, printable
from lemmabot.tree import Tree


def patch_of(head: Tree, files: Mapping[str, bytes]) -> str:
    return "".join(_diff(path, head.read(path) or b"", files[path]) for path in sorted(files))


def _diff(path: str, before: bytes, after: bytes) -> str:
    lines = unified_diff(_lines(before), _lines(after), f"a/{path}", f"b/{path}")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _lines(raw: bytes) -> list[str]:
    """Split a file into lines as git does. A UTF-8 byte-order mark stays, so the diff applies."""
    text, encoding = decode(raw)
    mark = "\ufeff" if encoding.codec == "utf-8" and encoding.mark else ""
    *whole, last = printable(mark + text).split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])
