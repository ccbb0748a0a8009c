"""List the requirements that nothing claims, and lemmas that no requirement names.

Both are notes. Neither is repeated for what the base already had.
"""

from collections.abc import Iterator, Sequence

from lemmabot.analysis.program import analysis_of
from lemmabot.claims.claim import place_of
from lemmabot.claims.requirements.inventory import Inventory
from lemmabot.claims.requirements.sources import Sources
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.tree import FileSelection


def uncovered_requirements(
    head: Inventory, base: Inventory | None, scope: FileSelection
) -> Iterator[Finding]:
    if not head.sources.files:  # a repository with no Dafny may have a requirements.md too
        return
    claimed = {link.requirement for link in head.links}
    was_claimed = {link.requirement for link in base.links} if base else set()
    old = {(i.id, i.text) for i in base.items if i.text not in was_claimed} if base else set()
    in_use = {item.file for item in head.cited}
    for item in head.items:
        is_relevant = base is not None or item.file in scope.paths or item.file in in_use
        if is_relevant and item.text not in claimed and (item.id, item.text) not in old:
            message = (
                f'No declaration claims {item.id} ("{item.text}"). '
                f"Write `Requirement: {item.id}` above the lemma that states it."
            )
            identity = stable_id("uncovered requirement", item.id, item.text)
            yield Finding(
                identity, Kind.COVERAGE, Weight.NOTE, item.id, item.file, item.line, message
            )


def unclaimed_lemmas(
    head: Inventory, base: Inventory | None, scope: FileSelection
) -> Iterator[Finding]:
    sources = head.sources
    claimed = {link.declaration for link in head.links}
    if base and not (claimed or head.items):  # the team writes no requirements
        return
    for path in scope.dafny_paths:
        before = base.sources.callables([scope.base_path(path)]) if base else ()
        unchanged = {(old.qualified_name, *_header(old)) for old in before}
        for lemma in sources.callables([path]):
            if (
                lemma.kind is DeclarationKind.LEMMA
                and lemma not in claimed
                and (lemma.qualified_name, *_header(lemma)) not in unchanged
                and not _is_helper(lemma, sources)
                and not _shares_a_claim(lemma, claimed, sources)
            ):
                message = "No requirement names this lemma. Write `Requirement: ...` above it."
                identity = stable_id("unclaimed lemma", lemma.qualified_name, _header(lemma))
                yield Finding(identity, Kind.COVERAGE, Weight.NOTE, *place_of(lemma), message)


def _header(declaration: Declaration) -> Sequence[str]:
    return [token.text for token in declaration.header_tokens]


def _is_helper(lemma: Declaration, sources: Sources) -> bool:
    """Return whether any other declaration, in any file, calls it."""
    for path in sources.mentioning(lemma.name):
        for caller in sources.callables([path]):
            if caller == lemma or lemma.name not in caller.text:
                continue
            if lemma in analysis_of(sources.program(path)).mentions(caller):
                return True
    return False


def _shares_a_claim(lemma: Declaration, claimed: set[Declaration], sources: Sources) -> bool:
    """Return whether a claimed lemma refines it or is refined by it. They have one contract."""

    def refines(first: Declaration, second: Declaration) -> bool:
        return second in analysis_of(sources.program(first.file)).inherited(first)

    namesakes = (other for other in claimed if other.name == lemma.name)
    return any(refines(lemma, other) or refines(other, lemma) for other in namesakes)
