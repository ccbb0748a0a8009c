"""Choose what a model is shown of the repository: declarations that matter, never whole files.

Only the person's own text goes in, never a body from this run. So it stays the same for all of a
target's attempts, and the vendor can cache it.
"""

import posixpath
from collections.abc import Callable, Container, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice

from lemmabot.analysis.assumptions import escapes_in
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.config import Config
from lemmabot.dafny.project.load import exclusion
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.excerpts import comment_above, excerpt
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.gate.imports import has_standard_library, local_name
from lemmabot.iterables import by_key
from lemmabot.synthesis.model.examples import similarity
from lemmabot.synthesis.skeleton import persons_notes
from lemmabot.synthesis.target import Target
from lemmabot.tactics import likely_lemma_calls
from lemmabot.tree import Tree, is_dafny
from lemmabot.workbench.show import as_seen_by_proofs, contract_text, rests_on

DEFINITION_CHARACTERS = 60_000
CONTRACT_CHARACTERS = 16_000
CALLS_SHOWN = 12
NAMES_SHOWN = 400
PROOFS_SHOWN = 3
FILES_SEARCHED = 40
_LONGEST_PROOF = 3_000
_LARGEST_FILE_SEARCHED = 200_000
_LEAST_SIMILARITY = 0.35


@dataclass(frozen=True)
class PromptContext:
    """Each string is Dafny text."""

    target: str
    definitions: str = ""
    omitted: tuple[str, ...] = ()
    callable: str = ""
    unfinished: str = ""
    similar: str = ""
    likely_calls: str = ""
    names_in_use: tuple[str, ...] = ()
    has_library: bool = False
    features: frozenset[str] = frozenset()
    """What the definitions use, of the things that only some hints are about."""


def gather_context(
    target: Target,
    program: Program,
    tree: Tree | None,
    config: Config,
    failing: Set[str],
    *,
    lean: bool,
) -> PromptContext:
    """Choose the texts. `program` is the target's, with the text of `Std` if it uses that.

    `failing` names what is known not to be proved. `lean` is for a prompt that was too large.
    """
    own = target.declaration
    needed = rests_on(program, own, through_body=target.is_repair)
    is_private = cache(partial(is_excluded, tree, config))

    def is_unproved(other: Declaration) -> bool:
        has_gap = gap_of(other, config.synthesis.markers) not in (None, UnfinishedReason.EMPTY)
        return has_gap or (other.file in program.files and other.qualified_name in failing)

    def can_be_offered(other: Declaration) -> bool:
        """Leave out what is unproved and calls the target: the gate would refuse its caller."""
        is_circular = is_unproved(other) and own in analysis_of(program).reach(other, proofs=True)
        return not (is_circular or is_private(other.file))

    likely = {} if lean else likely_lemma_calls(program, own, CALLS_SHOWN)
    near = [] if lean else _related_callables(program, own, needed, target.program.files)
    offered = list(filter(can_be_offered, dict.fromkeys([*likely.values(), *near])))
    related = _as_many_as_fit(offered, CONTRACT_CHARACTERS)
    under = (
        d for each in related for d in analysis_of(program).reach(each) if not is_private(d.file)
    )
    wanted = [d for d in dict.fromkeys([*needed, *under]) if d != own and d.kind != "module"]
    shown = _as_many_as_fit(wanted, DEFINITION_CHARACTERS // (10 if lean else 1))
    sources = [source for path, source in target.program.files.items() if not is_private(path)]
    nearest_first = sorted(sources, key=lambda source: source != own.source)
    names = (local_name(d) for source in nearest_first for d in outline(source).declarations)
    sources += _nearby_files(tree, config, program) if tree and not lean else ()
    return PromptContext(
        target=_target_text(target),
        definitions=_listing(shown, as_seen_by_proofs),
        omitted=tuple(d.qualified_name for d in wanted[len(shown) :][:50]),
        callable=_listing([d for d in related if not is_unproved(d)], contract_text),
        unfinished=_listing(filter(is_unproved, related), contract_text),
        likely_calls="\n".join(call for call, lemma in likely.items() if lemma in related),
        similar="" if lean else _listing(_similar_proofs(own, sources, is_unproved), excerpt),
        names_in_use=tuple(dict.fromkeys(names))[:NAMES_SHOWN],
        has_library=has_standard_library(program),
        features=_features(program, [d for d in needed if d.kind.is_function]),
    )


def _features(program: Program, functions: Sequence[Declaration]) -> frozenset[str]:
    is_used = {
        "opaque": any(map(program.is_opaque, functions)),
        "recursion": any(t.text == each.name for each in functions for t in each.body_tokens),
    }
    return frozenset(name for name in is_used if is_used[name])


def _target_text(target: Target) -> str:
    own = target.declaration
    notes = [f"// {note}\n" for note in persons_notes(own, target.gap)]
    text = excerpt(own) if target.is_repair else contract_text(own)
    return f"{_whereabouts(own)}\n{comment_above(own)}{''.join(notes)}{text}"


def _as_many_as_fit(declarations: Sequence[Declaration], room: int) -> Sequence[Declaration]:
    for position, declaration in enumerate(declarations):
        room -= len(as_seen_by_proofs(declaration))
        if room < 0:
            return declarations[:position]
    return declarations


def _related_callables(
    program: Program,
    target: Declaration,
    definitions: Sequence[Declaration],
    own_files: Container[str],
) -> list[Declaration]:
    """Return the lemmas and methods beside the target or about its functions, the likeliest first.

    Outside `own_files`, which is in `Std`, only the modules that define those functions count,
    since many others use them.
    """
    functions = {d.name for d in definitions if d.kind.is_function}
    homes = {d.parent for d in definitions}
    kinds = [DeclarationKind.LEMMA]
    if target.kind in (DeclarationKind.METHOD, DeclarationKind.CONSTRUCTOR):
        kinds += [DeclarationKind.METHOD, DeclarationKind.CONSTRUCTOR]

    def shared(other: Declaration) -> int:
        return len(functions & {token.text for token in other.header_tokens})

    def is_near(other: Declaration) -> bool:
        beside = other.file == target.file and other.parent == target.parent
        is_offered = other.file in own_files or other.parent in homes
        return beside or other.parent in definitions or (is_offered and shared(other) > 0)

    others = (d for d in program.declarations if d != target and d not in definitions)
    found = [d for d in others if d.kind in kinds and d.ensures and is_near(d)]
    found.sort(key=lambda d: (shared(d), similarity(target, d)), reverse=True)
    return found


def is_excluded(tree: Tree | None, config: Config, path: str) -> bool:
    try:
        return bool(exclusion(tree, config, path) if tree else config.excludes(path))
    except LemmabotError:  # a broken project file may have meant to exclude it
        return True


def _nearby_files(tree: Tree, config: Config, program: Program) -> Iterable[SourceFile]:
    def distance(path: str) -> int:
        return posixpath.relpath(f"/{path}", f"/{program.path}").count("/")

    paths = (p for p in tree.paths if is_dafny(p) and p not in program.files)
    kept = (path for path in sorted(paths, key=distance) if not is_excluded(tree, config, path))
    for path in islice(kept, FILES_SEARCHED):
        try:
            raw = tree.read(path)
        except LemmabotError:
            continue
        if raw and len(raw) <= _LARGEST_FILE_SEARCHED:
            yield SourceFile(path, raw)


def _similar_proofs(
    target: Declaration, sources: Iterable[SourceFile], is_unproved: Callable[[Declaration], bool]
) -> list[Declaration]:
    scored = [
        (similarity(target, other), other)
        for source in sources
        for other in outline(source).declarations
        if other.kind is target.kind and other != target and other.ensures and other.body_tokens
        if len(other.text) <= _LONGEST_PROOF and not is_unproved(other)
    ]
    scored.sort(key=lambda pair: pair[0], reverse=True)
    likely = [other for score, other in scored[: 3 * PROOFS_SHOWN] if score >= _LEAST_SIMILARITY]
    return [other for other in likely if not _escapes_proof(other)][:PROOFS_SHOWN]


def _escapes_proof(declaration: Declaration) -> bool:
    return any(each.declaration == declaration for each in escapes_in(outline(declaration.source)))


def _whereabouts(declaration: Declaration) -> str:
    outer = declaration.parent
    inside = f", {outer.kind} {outer.qualified_name}" if outer else ""
    return f"// In {declaration.file}{inside}"


def _listing(declarations: Iterable[Declaration], text_of: Callable[[Declaration], str]) -> str:
    groups = by_key((_whereabouts(each), text_of(each)) for each in declarations)
    return "\n\n".join(f"{place}\n" + "\n\n".join(texts) for place, texts in groups.items())
