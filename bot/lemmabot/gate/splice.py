"""Put an answer into the person's own bytes. Nothing is checked here: see `admit`."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.excerpts import start_with_comments
from lemmabot.dafny.source.file import LINE_END, SourceFile, Span
from lemmabot.dafny.source.outline import outline
from lemmabot.gate.answer import Answer
from lemmabot.gate.header_diff import excuses, needs_repair
from lemmabot.gate.indentation import dedented, indented, unit_for, with_lines_restored

# Bytes that were not UTF-8 are kept as U+DC80 to U+DCFF. No other surrogate can be written.
_UNWRITABLE = re.compile("[\ud800-\udc7f\udd00-\udfff]")

Edit = tuple[Span, str]


def splice(program: Program, target: Declaration, answer: Answer) -> SourceFile:
    """The target's file with the answer in it, in that file's indentation and encoding.

    Helpers follow the target, so that the comments above it stay with it.
    """
    return splice_all(program, {target: answer})


def splice_all(program: Program, answers: Mapping[Declaration, Answer]) -> SourceFile:
    """Put answers for one or more targets of one file into it, in one pass."""
    edits: list[Edit] = []
    first_members: dict[Declaration, list[str]] = {}
    for target, answer in answers.items():
        edits += (*_attribute_edits(target, answer), *_body_edits(target, answer))
    # Bodies go first, since a helper may follow another target, at the very place of its new body.
    for target, answer in answers.items():
        for helper in answer.helpers:
            if helper.is_import:
                edits.append(_import_edit(target, helper.text))
                continue
            if (owner := program.get(helper.scope or "")) and _is_bare_type(owner, target):
                first_members.setdefault(owner, []).append(helper.text)
                continue
            anchor = _anchor(program, target, helper.scope)
            margin, newline = _margin(anchor), target.source.newline
            text = indented(helper.text, margin, unit_for(target), newline)
            edits.append(_after(anchor.source, anchor.span.end, 2 * newline + margin + text))
    edits += (_members_edit(owner, texts, target) for owner, texts in first_members.items())
    return target.source.replace_all((span, writable(text)) for span, text in edits)


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def _import_edit(target: Declaration, text: str) -> Edit:
    """Put it after the last import of the target's module, or else above its first member."""
    source, newline = target.source, target.source.newline
    members = [d for d in outline(source).declarations if d.parent == target.module]
    if imports := [d for d in members if d.kind is DeclarationKind.IMPORT]:
        return _after(source, imports[-1].span.end, newline + _margin(imports[-1]) + text)
    start = start_with_comments(members[0])
    return Span(start, start), text + 2 * newline + _margin(members[0])


def _is_bare_type(owner: Declaration, target: Declaration) -> bool:
    return owner.kind.is_type and owner.file == target.file and not owner.body_tokens


def _members_edit(owner: Declaration, texts: Sequence[str], target: Declaration) -> Edit:
    """Give a type its first members, and the braces around them."""
    newline, unit, margin = owner.source.newline, unit_for(target), _margin(owner)
    members = (margin + unit + indented(text, margin + unit, unit, newline) for text in texts)
    inside = newline + (2 * newline).join(members) + newline + margin
    if owner.body:
        return Span(owner.body.end - 1, owner.body.end - 1), inside
    return Span(owner.span.end, owner.span.end), f" {{{inside}}}"


def _attribute_edits(target: Declaration, answer: Answer) -> Iterator[Edit]:
    text = target.source.text
    if answer.attributes:
        yield Span(target.keyword_span.end, target.keyword_span.end), f" {answer.attributes}"
    for start, end in excuses(target):
        line_start = target.source.line_span(target.source.line_of(start)).start
        before, after = text[line_start:start], text[end : target.span.end]
        if before.strip():
            blanks = len(before) - len(before.rstrip())
            yield Span(start - blanks, end), " " if after[:1].isalpha() else ""
        else:
            yield Span(start, end + len(after) - len(after.lstrip())), ""


def _body_edits(target: Declaration, answer: Answer) -> Iterator[Edit]:
    source, header = target.source, target.header
    margin, unit = _margin(target), unit_for(target)
    next_line = source.newline + margin
    body = indented(answer.body, margin, unit, source.newline)
    clause = indented(f"decreases {answer.decreases}", margin, unit, source.newline)
    old_clauses = target.clauses_named("decreases") if needs_repair(target) else ()
    if answer.decreases and old_clauses:
        yield from ((each.span, clause if each is old_clauses[0] else "") for each in old_clauses)
    added = next_line + unit + clause if answer.decreases and not old_clauses else ""
    if target.body is None:
        is_plain = (
            not added and not target.clauses and _end_of_line(source, header.end) == header.end
        )
        yield _after(source, header.end, f" {body}" if is_plain else added + next_line + body)
        return
    if added:
        shares_line = source.line_of(header.end) == source.line_of(target.body.start)
        if shares_line and not source.slice(Span(header.end, target.body.start)).strip():
            yield Span(header.end, target.body.start), added + next_line
        else:
            yield _after(source, header.end, added)
    keeps_its_method = target.by_method and "by method" not in " ".join(answer.body.split())
    old = target.body if keeps_its_method else Span(target.body.start, target.span.end)
    tidied = indented(dedented(source.slice(old), margin), margin, unit, source.newline)
    yield old, with_lines_restored(body, tidied, source.slice(old))


def _after(source: SourceFile, offset: int, text: str) -> Edit:
    end = _end_of_line(source, offset)
    return Span(end, end), text


def _end_of_line(source: SourceFile, offset: int) -> int:
    """Past the comments that end the line; but `offset` itself if more code follows on it."""
    end = offset
    for comment in outline(source).comments_in(Span(offset, len(source.text))):
        gap = source.text[end : comment.start]
        if gap.strip() or LINE_END.search(gap):
            break
        end = comment.end
    rest_of_line = source.text[end : source.line_span(source.line_of(end)).end]
    return offset if rest_of_line.strip() else end


def _margin(declaration: Declaration) -> str:
    return declaration.source.indent_at(declaration.span.start)


def _anchor(program: Program, target: Declaration, scope: str | None) -> Declaration:
    """The member of `scope` that a helper follows: the one around the target, or else the last."""

    def is_member(declaration: Declaration) -> bool:
        return scope == (declaration.parent.qualified_name if declaration.parent else "")

    members = [d for d in program.outlines[target.file].declarations if is_member(d)]
    return next(filter(is_member, (target, *target.enclosing(), *reversed(members))), target)
