"""Choose what a model is shown of the repository: declarations that matter, never whole files.

Only the person's own text goes in, never a body from this run. So a prompt does not depend on
which target finished first, and a second run finds its reply in the cache.
"""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from lemmabot.analysis.assumptions import escapes_in
from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.config import Config
from lemmabot.dafny.project.load import exclusion
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.excerpts import comment_above, excerpt
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.synthesis.model.examples import similarity
from lemmabot.synthesis.skeleton import persons_notes
from lemmabot.synthesis.tasks import Task
from lemmabot.tactics import likely_lemma_calls
from lemmabot.tree import Tree, is_dafny
from lemmabot.workbench.show import as_seen_by_proofs, contract_text, rests_on

DEFINITION_CHARACTERS = 60_000
CALLABLES_SHOWN = 12
PROOFS_SHOWN = 3
FILES_SEARCHED = 40
_LONGEST_PROOF = 3_000
_LARGEST_FILE_SEARCHED = 200_000
_LEAST_SIMILARITY = 0.35


@dataclass(frozen=True)
class PromptContext:
    """Each field but `omitted` is Dafny text."""

    target: str
    definitions: str = ""
    omitted: tuple[str, ...] = ()
    callable: str = ""
    unfinished: str = ""
    similar: str = ""
    likely_calls: str = ""


def gather_context(task: Task, tree: Tree | None, config: Config, *, lean: bool) -> PromptContext:
    """`lean` is for a model that found the usual context too large."""
    program, target = task.program, task.declaration
    needed = rests_on(program, target, through_body=task.is_repair)
    shown = _as_many_as_fit(needed, DEFINITION_CHARACTERS // (10 if lean else 1))
    context = PromptContext(
        target=_target_text(task),
        definitions=_listing(shown, as_seen_by_proofs),
        omitted=tuple(d.qualified_name for d in needed[len(shown) :][:50]),
    )
    if lean:
        return context
    markers, is_excluded = config.synthesis.markers, partial(_is_excluded, tree, config)
    likely = likely_lemma_calls(program, target, CALLABLES_SHOWN)
    related = [*likely.values(), *_related_callables(program, target, needed)]
    related = [d for d in dict.fromkeys(related) if not is_excluded(d.file)][: CALLABLES_SHOWN + 4]
    gaps = {d for d in related if gap_of(d, markers) not in (None, UnfinishedReason.EMPTY)}
    sources = [source for path, source in program.files.items() if not is_excluded(path)]
    sources += _nearby_files(tree, config, program) if tree else ()
    return replace(
        context,
        callable=_listing([d for d in related if d not in gaps], contract_text),
        unfinished=_listing([d for d in related if d in gaps], contract_text),
        likely_calls="\n".join(call for call, lemma in likely.items() if lemma in related),
        similar=_listing(_similar_proofs(target, sources, config), excerpt),
    )


def _target_text(task: Task) -> str:
    target = task.declaration
    notes = [f"// {note}\n" for note in persons_notes(target, task.gap)]
    text = excerpt(target) if task.is_repair else contract_text(target)
    return f"{_whereabouts(target)}\n{comment_above(target)}{''.join(notes)}{text}"


def _as_many_as_fit(declarations: Sequence[Declaration], room: int) -> Sequence[Declaration]:
    for position, declaration in enumerate(declarations):
        room -= len(as_seen_by_proofs(declaration))
        if room < 0:
            return declarations[:position]
    return declarations


def _related_callables(
    program: Program, target: Declaration, definitions: Sequence[Declaration]
) -> list[Declaration]:
    """Lemmas and methods beside the target or about its functions, the likeliest first."""
    functions = {d.name for d in definitions if d.kind.is_function}
    kinds = [DeclarationKind.LEMMA]
    if target.kind in (DeclarationKind.METHOD, DeclarationKind.CONSTRUCTOR):
        kinds += [DeclarationKind.METHOD, DeclarationKind.CONSTRUCTOR]

    def shared(other: Declaration) -> int:
        return len(functions & {token.text for token in other.header_tokens})

    def is_near(other: Declaration) -> bool:
        beside = other.file == target.file and other.parent == target.parent
        return beside or other.parent in definitions or shared(other) > 0

    others = (d for d in program.declarations if d != target and d not in definitions)
    found = [d for d in others if d.kind in kinds and d.ensures and is_near(d)]
    found.sort(key=lambda d: (shared(d), similarity(target, d)), reverse=True)
    return found[:CALLABLES_SHOWN]


def _is_excluded(tree: Tree | None, config: Config, path: str) -> bool:
    try:
        return bool(exclusion(tree, config, path) if tree else config.excludes(path))
    except LemmabotError:  # a broken project file may have meant to exclude it
        return True


def _nearby_files(tree: Tree, config: Config, program: Program) -> Iterable[SourceFile]:
    def distance(path: str) -> int:
        return posixpath.relpath(f"/{path}", f"/{program.path}").count("/")

    paths = (p for p in tree.paths if is_dafny(p) and p not in program.files)
    kept = (path for path in sorted(paths, key=distance) if not _is_excluded(tree, config, path))
    for path in islice(kept, FILES_SEARCHED):
        try:
            raw = tree.read(path)
        except LemmabotError:
            continue
        if raw and len(raw) <= _LARGEST_FILE_SEARCHED:
            yield SourceFile(path, raw)


def _similar_proofs(
    target: Declaration, sources: Iterable[SourceFile], config: Config
) -> list[Declaration]:
    scored = [
        (similarity(target, other), other)
        for source in sources
        for other in outline(source).declarations
        if other.kind is target.kind and other != target and other.ensures and other.body_tokens
        if len(other.text) <= _LONGEST_PROOF and not gap_of(other, config.synthesis.markers)
    ]
    scored.sort(key=lambda pair: pair[0], reverse=True)
    likely = [other for score, other in scored[: 3 * PROOFS_SHOWN] if score >= _LEAST_SIMILARITY]
    return [other for other in likely if not _escapes_proof(other)][:PROOFS_SHOWN]


def _escapes_proof(declaration: Declaration) -> bool:
    return any(
        found.declaration == declaration for found in escapes_in(outline(declaration.source))
    )


def _whereabouts(declaration: Declaration) -> str:
    outer = declaration.parent
    inside = f", {outer.kind} {outer.qualified_name}" if outer else ""
    return f"// In {declaration.file}{inside}"


def _listing(declarations: Iterable[Declaration], text_of: Callable[[Declaration], str]) -> str:
    groups: dict[str, list[str]] = {}
    for declaration in declarations:
        groups.setdefault(_whereabouts(declaration), []).append(text_of(declaration))
    return "\n\n".join(f"{place}\n" + "\n\n".join(texts) for place, texts in groups.items())
