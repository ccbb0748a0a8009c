"""Choose the claims that a run is about, and say what a change did to the others.

Against a base, a claim is checked when its ID is new, whichever file was edited: the lemma's, a
definition's, a mapping or a requirements file. With no base, the named files' claims are checked.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.claim import ClaimToCheck, place_of
from lemmabot.claims.coverage import unclaimed_lemmas, uncovered_requirements
from lemmabot.claims.loose_contracts import unclaimed_methods
from lemmabot.claims.requirements.duvet import DUVET_CONFIG, has_citations
from lemmabot.claims.requirements.inventory import Inventory, Link, take_inventory
from lemmabot.claims.requirements.sources import Sources
from lemmabot.config import CONFIG_PATH, Config
from lemmabot.errors import did_you_mean
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.iterables import by_key
from lemmabot.results import ClaimsRequest
from lemmabot.tree import FileSelection


@dataclass(frozen=True)
class ClaimSelection:
    sources: Sources
    cases: Sequence[ClaimToCheck] = ()
    findings: Sequence[Finding] = ()
    unclaimed: Sequence[Contract] = ()
    """New and changed methods that no requirement speaks for."""
    unchanged: int = 0


def select(scope: FileSelection, config: Config, request: ClaimsRequest) -> ClaimSelection:
    sources = Sources(scope.head, config, scope.paths)
    patterns = (*config.claims.patterns, f"**/{DUVET_CONFIG}")
    touches_claims = scope.dafny_paths or set(sources.matching(patterns)) & set(scope.paths)
    if not (touches_claims or request.names or request.mapping):
        return ClaimSelection(sources)
    head = take_inventory(sources, request)
    base = take_inventory(Sources(scope.base, config), request) if scope.base else None
    links = list(dict.fromkeys(head.links))
    earlier, removed = _match(links, base)
    in_scope = {link for link in head.links if not link.files.isdisjoint(scope.paths)}

    @cache
    def is_wanted(link: Link) -> bool:
        if any(_is_called(link, name) for name in request.names):
            return True
        if base is None:
            return link in in_scope and not request.names
        if request.everything and link in in_scope:
            return True
        return link not in earlier or _changed(link, earlier[link], sources, base.sources, scope)

    claims_on = Counter(link.declaration for link in links)
    cases = [
        _case(link, sources, earlier.get(link), is_sole=claims_on[link.declaration] == 1)
        for link in filter(is_wanted, links)
    ]
    findings = [
        *_problems(head, base, scope),
        *(_removal(link, base.sources) for link in removed if base and _is_withdrawn(link, head)),
        *_unknown_names(request.names, links),
        *uncovered_requirements(head, base, scope),
        *unclaimed_lemmas(head, base, scope),
        *_unread_citations(sources),
    ]
    is_general = not (request.names or request.mapping)
    before = base.sources if base else None
    unclaimed = unclaimed_methods(sources, before, claims_on) if is_general else ()
    unchanged = sum(not is_wanted(link) for link in in_scope) if base else 0
    return ClaimSelection(sources, cases, findings, list(unclaimed), unchanged)


def _unread_citations(sources: Sources) -> Iterator[Finding]:
    citing = (path for path, source in sources.files.items() if has_citations(source))
    if not sources.config.claims.duvet and (path := next(citing, None)):
        message = (
            "This repository has Duvet citations, which are not checked. To check them as "
            f"requirements, set `claims.duvet = true` in {CONFIG_PATH}."
        )
        yield Finding(stable_id("duvet"), Kind.COVERAGE, Weight.NOTE, "", path, 1, message)


def _match(links: Sequence[Link], base: Inventory | None) -> tuple[dict[Link, Link], list[Link]]:
    """Return each claim's counterpart in the base, and the base's claims that have none."""
    remaining = list(dict.fromkeys(base.links)) if base else []
    likenesses: list[Callable[[Link], Hashable]] = [
        lambda link: (link.requirement, link.declaration.qualified_name, link.declaration.file),
        lambda link: (link.requirement, link.declaration.qualified_name),
        lambda link: link.requirement,
        lambda link: (link.declaration.qualified_name, link.declaration.file),
    ]
    earlier: dict[Link, Link] = {}
    for likeness in likenesses:
        waiting = by_key((likeness(old), old) for old in remaining)
        for link in links:
            if link not in earlier and (alike := waiting.get(likeness(link))):
                earlier[link] = alike.pop(0)
        remaining = [old for alike in waiting.values() for old in alike]
    return earlier, remaining


def _changed(link: Link, old: Link, head: Sources, base: Sources, scope: FileSelection) -> bool:
    if link == old and head.program(link.declaration.file).files.keys().isdisjoint(scope.paths):
        return False
    return _case(link, head).id != _case(old, base).id


def _case(
    link: Link, sources: Sources, old: Link | None = None, *, is_sole: bool = True
) -> ClaimToCheck:
    reworded = old.requirement if old and old.requirement != link.requirement else ""
    contract = sources.contract(link.declaration, link.clause)
    examples = tuple(sources.examples(link.declaration.file).get(link.declaration, ()))
    return ClaimToCheck(link.requirement, contract, reworded, is_sole, examples)


def _is_called(link: Link, name: str) -> bool:
    return f".{link.declaration.qualified_name}".endswith(f".{name}")


def _problems(head: Inventory, base: Inventory | None, scope: FileSelection) -> Iterator[Finding]:
    """Return the broken claims to report. New ones count even in files that did not change."""
    old = {problem.id for problem in base.problems} if base else set()
    for problem in head.problems:
        if problem.file in scope.paths or (base and problem.id not in old):
            yield replace(problem, new=problem.id not in old)
        elif base is None and _may_concern(problem, head.sources, scope):
            yield problem


def _may_concern(problem: Finding, sources: Sources, scope: FileSelection) -> bool:
    """Return whether an entry without a declaration may be meant for a file in the scope."""
    if problem.file in sources.files or not problem.name:
        return False
    return problem.name.rpartition(".")[2] in {d.name for d in sources.callables(scope.paths)}


def _is_withdrawn(old: Link, head: Inventory) -> bool:
    """Return whether a claim was removed, and no error reports it already."""
    return old.files.isdisjoint(head.broken_files) and old.requirement not in head.unplaced


def _removal(old: Link, base: Sources) -> Finding:
    identity = stable_id("removed claim", _case(old, base).id)
    message = f'The claim "{old.requirement}" was removed. Restore it, or accept its removal.'
    place = place_of(old.declaration)
    return Finding(identity, Kind.COVERAGE, Weight.NEEDS_ACCEPTING, *place, message)


def _unknown_names(names: Sequence[str], links: Sequence[Link]) -> Iterator[Finding]:
    for name in names:
        if not any(_is_called(link, name) for link in links):
            advice = did_you_mean(name, (link.declaration.name for link in links))
            advice = advice or " Write a `Requirement:` comment above it."
            message = f"No claim is made about {name}.{advice}"
            yield Finding(
                stable_id("no claim", name), Kind.COVERAGE, Weight.NOTE, name, "", 0, message
            )
