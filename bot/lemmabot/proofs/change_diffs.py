"""Show how a contract or a definition changed, line by line as in a diff."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from textwrap import dedent

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import one_line

_CONTEXT = 2


def contract_diff(old: Contract, new: Contract) -> str:
    return _diff(contract_lines(old), contract_lines(new))


def definition_diff(old: Declaration, new: Declaration | None) -> str:
    return _diff(_definition_lines(old), _definition_lines(new) if new else [])


def contract_lines(subject: Contract) -> list[str]:
    """Return the signature, and under it each clause, inherited ones too."""
    first = subject.lineage[0]
    clauses = {
        clause.text: _lines(own, clause.span)
        for own in subject.lineage
        for clause in own.clauses
        if clause.keyword != "decreases"
    }
    signature = one_line(first.tokens_in(first.signature))
    return [signature, *(f"  {line}" for lines in clauses.values() for line in lines)]


def _definition_lines(declaration: Declaration) -> list[str]:
    """Return a definition's lines, without a type's members."""
    return _lines(
        declaration, declaration.span if declaration.kind.is_callable else declaration.header
    )


def _lines(declaration: Declaration, span: Span) -> list[str]:
    source = declaration.source
    lines = (source.indent_at(span.start) + source.slice(span)).splitlines()
    return dedent("\n".join(line.rstrip() for line in lines if line.strip())).splitlines()


def _diff(before: Sequence[str], after: Sequence[str]) -> str:
    """Return lines that start with `- `, `+ ` or two spaces; none if only the layout differs."""
    old, new = ([" ".join(line.split()) for line in side] for side in (before, after))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if old == new:
        return ""
    lines: list[str] = []
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            lines += _context(after[new_start:new_end], is_last=old[end:] == new[new_end:])
        else:
            lines += (f"- {line}" for line in before[start:end])
            lines += (f"+ {line}" for line in after[new_start:new_end])
    return "\n".join(lines)


def _context(same: Sequence[str], *, is_last: bool) -> Iterator[str]:
    if len(same) > 2 * _CONTEXT + 1:
        same = [*same[:_CONTEXT], "  ...", *([] if is_last else same[-_CONTEXT:])]
    return (f"  {line}" for line in same)
