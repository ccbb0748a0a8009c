"""Account for every token of an answer: it is the person's, a target's body, or a new declaration.

The same comparison reads an answer as it was sent, and checks the file after the splice. The
second is the one that soundness rests on; the first tells the author what they changed.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from lemmabot.analysis.assumptions import directive_lines, quoted
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import Token, one_line
from lemmabot.dafny.source.outline import Outline, outline
from lemmabot.gate.answer import Refusal, refusal_at
from lemmabot.gate.header_diff import differences, surplus, words
from lemmabot.iterables import by_key

_NAMESPACES = (DeclarationKind.IMPORT, DeclarationKind.EXPORT)


@dataclass
class FileDiff:
    targets: dict[Declaration, Declaration] = field(default_factory=dict)
    """Each of the person's targets, and the answer's version of it."""
    additions: list[Declaration] = field(default_factory=list)
    """New declarations, of any kind; the members of a new module or type are not listed."""
    refusals: list[Refusal] = field(default_factory=list)
    whole_files: tuple[SourceFile, SourceFile] | None = None
    """The person's and the answer's, unless the answer is an excerpt."""


def compare_file(
    before: SourceFile, after: SourceFile, targets: Collection[Declaration]
) -> FileDiff:
    """Compare an answer that must hold all of the person's file."""
    old, new = outline(before), outline(after)
    unmatched = by_key((_key(declaration), declaration) for declaration in old.declarations)
    pairs = {
        declaration: waiting.pop(0) if (waiting := unmatched.get(_key(declaration))) else None
        for declaration in new.declarations
    }
    found = _compare(old, new, pairs, targets, may_abridge=False)
    found.whole_files = before, after
    missing = {declaration for waiting in unmatched.values() for declaration in waiting}
    found.refusals += [
        Refusal(f"The answer leaves out {describe(declaration)}.")
        for declaration in old.declarations
        if declaration in missing and declaration.parent not in missing
    ]
    found.refusals += [
        Refusal(f"The answer leaves out {quoted(one_line(run))}.")
        for run in surplus(_loose_text(old), _loose_text(new), words)
    ]
    return found


def compare_excerpt(program: Program, target: Declaration, after: SourceFile) -> FileDiff:
    """Compare an answer that holds the target, and as much around it as its author liked."""
    new = outline(after)
    namesakes = [d for d in new.declarations if _is_suffix(d.qualified_name, target.qualified_name)]
    version = max(namesakes, key=lambda d: len(d.qualified_name), default=None)
    if version is None:
        return FileDiff(refusals=[Refusal(f"The answer does not declare {describe(target)}.")])
    pairs = {d: _original(program, target, d) for d in new.declarations} | {version: target}
    return _compare(outline(target.source), new, pairs, [target], may_abridge=True)


def counterpart(declaration: Declaration, source: SourceFile) -> Declaration | None:
    """The same declaration in another version of its file."""
    return next((d for d in outline(source).declarations if _key(d) == _key(declaration)), None)


def describe(declaration: Declaration) -> str:
    return f"{declaration.kind.value} {declaration.qualified_name}".strip()


def _compare(
    old: Outline,
    new: Outline,
    pairs: dict[Declaration, Declaration | None],
    targets: Collection[Declaration],
    may_abridge: bool,
) -> FileDiff:
    found = FileDiff(refusals=list(_new_directives(old.source, new.source)))
    for run in surplus(_loose_text(new), _loose_text(old), words):
        what = "" if run[0].text == "include" else ", which is not part of any declaration"
        message = f"The answer adds {quoted(one_line(run))}{what}."
        found.refusals.append(refusal_at(new.source, run[0].start, message))
    for after, before in pairs.items():
        if before is None:
            if after.parent is None or pairs[after.parent] is not None:
                found.additions.append(after)
            continue
        changes = list(differences(before, after, is_target=before in targets))
        if before in found.targets:
            changes.append("declares it twice")
        elif before in targets:
            found.targets[before] = after
        elif before.kind.is_callable and _body(before) != _body(after):
            changes += _body_change(before, after, may_abridge)
        found.refusals += [
            Refusal(f"In {describe(before)}, the answer {change}.", after.line)
            for change in changes
        ]
    return found


def _body_change(before: Declaration, after: Declaration, may_abridge: bool) -> list[str]:
    if after.body is None:
        return [] if may_abridge else ["removes the body"]
    shown = quoted(one_line(after.tokens_in(after.body)))
    if before.body is None:
        return [f"supplies the body {shown}, although this is not the target"]
    return [f"changes the body to {shown}, although this is not the target"]


def _original(program: Program, target: Declaration, copy: Declaration) -> Declaration | None:
    """The person's declaration that an excerpt repeats, perhaps without the modules around it."""
    namesakes = [
        declaration
        for declaration in program.declarations
        if _is_suffix(copy.qualified_name, declaration.qualified_name)
        and _key(copy)[1] == _key(declaration)[1]
    ]
    for declaration in namesakes:
        if words(declaration.header_tokens) == words(copy.header_tokens):
            is_same = copy.body is None or _body(declaration) == _body(copy)
            if is_same or not copy.kind.is_callable:
                return declaration
    for scope in (*(f"{outer.qualified_name}." for outer in target.enclosing()), ""):
        for declaration in namesakes:
            if declaration.qualified_name == scope + copy.qualified_name:
                return declaration
    return None


def _key(declaration: Declaration) -> tuple[str, bool]:
    """Return what pairs two versions of it. An import shares its name with its module."""
    return declaration.qualified_name, declaration.kind in _NAMESPACES


def _is_suffix(name: str, qualified_name: str) -> bool:
    return f".{qualified_name}".endswith(f".{name}")


def _body(declaration: Declaration) -> tuple[str, ...]:
    return words(declaration.tokens_in(Span(declaration.header.end, declaration.span.end)))


def _loose_text(found: Outline) -> list[Sequence[Token]]:
    """Runs of tokens that belong to no declaration: each `include`, and whatever is malformed."""
    owned: set[int] = set()
    for declaration in found.declarations:
        owned.update(token.start for token in declaration.own_tokens)
        if declaration.body and not declaration.kind.is_callable:
            owned.update((declaration.body.start, declaration.body.end - 1))
    runs: list[list[Token]] = [[]]
    for token in found.tokens:
        if token.start in owned or token.text == "include":
            runs += [[]] if runs[-1] else []
        if token.start not in owned:
            runs[-1].append(token)
    return [run for run in runs if run]


def _new_directives(before: SourceFile, after: SourceFile) -> Iterator[Refusal]:
    old, new = ([(s.slice(at).strip(), at) for at in directive_lines(s)] for s in (before, after))
    for line, span in surplus(new, old, key=lambda directive: directive[0]):
        message = "starts with `#`, so Dafny's preprocessor may drop lines, even in a comment"
        yield refusal_at(after, span.start, f"The line {quoted(line)} {message}.")
