"""Dafny's preprocessor, which drops lines before lexing, even inside comments and strings.

No symbol is ever defined, so `#if X` is false and `#if !X` is true.
"""

import re

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|$)")
_MAYBE_DIRECTIVE = re.compile(r"#(?:if|els|endif)")
# What .NET trims. Python's own idea of a blank also takes in four control characters.
_BLANKS = "".join(c for c in map(chr, range(0x3001)) if c.isspace() and not "\x1c" <= c <= "\x1f")


def blank_dropped_lines(text: str) -> str:
    """The text with directives and the lines that they drop turned to spaces. No offset moves."""
    if not _MAYBE_DIRECTIVE.search(text):
        return text
    # For each open #if: is this branch kept, and has any branch been?
    branches: list[tuple[bool, bool]] = []
    pieces: list[str] = []
    for line, line_end in _LINE.findall(text):
        is_directive = _follow(line.strip(_BLANKS), branches)
        dropped = is_directive or (bool(branches) and not branches[-1][0])
        pieces += (" " * len(line) if dropped else line, line_end)
    return "".join(pieces)


def _follow(line: str, branches: list[tuple[bool, bool]]) -> bool:
    """Update the open branches, and say whether the line is a directive."""
    if line.startswith("#if"):
        in_dropped_text = bool(branches) and not branches[-1][0]
        keep = not in_dropped_text and _holds(line.removeprefix("#if"))
        branches.append((keep, keep or in_dropped_text))
    elif branches and (line.startswith("#elsif") or line == "#else"):
        taken = branches[-1][1]
        keep = not taken and (line == "#else" or _holds(line.removeprefix("#elsif")))
        branches[-1] = (keep, taken or keep)
    elif branches and line == "#endif":
        branches.pop()
    else:
        return False
    return True


def _holds(condition: str) -> bool:
    negations = condition.removesuffix(condition.lstrip(f"!{_BLANKS}"))
    return negations.count("!") % 2 == 1
