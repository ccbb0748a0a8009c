"""Collect a tree's claims from its comments and mappings, with an error for each broken one."""

import re
from dataclasses import dataclass, field

from lemmabot.claims.requirements.comments import stated_requirements
from lemmabot.claims.requirements.duvet import cited_requirements
from lemmabot.claims.requirements.lookup import declaration_for
from lemmabot.claims.requirements.mappings import BadMapping, MappingEntry, is_mapping, read_mapping
from lemmabot.claims.requirements.markdown import ID, RequirementItem, read_items
from lemmabot.claims.requirements.sources import Sources, shared_folders
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import Span
from lemmabot.errors import LemmabotError, did_you_mean
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.results import ClaimsRequest

_MENTIONS_REQUIREMENT = re.compile("requirement", re.IGNORECASE)
_CITED = rf"[\[`(]?{ID}[\]`)]?"
_CITATIONS = re.compile(rf"{_CITED}(?:(?:[,;&\s]|\band\b)+{_CITED})*(?![\w-])")


@dataclass(frozen=True)
class Link:
    """A requirement, and the declaration that is said to state it."""

    requirement: str
    declaration: Declaration
    files: frozenset[str] = field(compare=False)
    """Where the declaration, the claim and the requirement are written."""
    clause: Span | None = None


@dataclass
class Inventory:
    sources: Sources
    items: list[RequirementItem] = field(default_factory=list)
    cited: set[RequirementItem] = field(default_factory=set)
    links: list[Link] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    broken_files: set[str] = field(default_factory=set)
    """Mappings that could not be read. What they claim is unknown, not withdrawn."""
    unplaced: set[str] = field(default_factory=set)
    """Requirements whose declaration was not found."""

    def add_error(self, name: str, requirement: str, path: str, line: int, why: object) -> None:
        identity = stable_id("broken claim", name, requirement.split())
        error = Finding(identity, Kind.ERROR, Weight.BLOCKS, name, path, line, str(why))
        self.problems.append(error)


def take_inventory(sources: Sources, request: ClaimsRequest) -> Inventory:
    inventory = Inventory(sources)
    settings = sources.config.claims
    for path in sources.matching(settings.requirements):
        inventory.items += read_items(path, sources.read(path) or b"")
    for path, source in sources.files.items():
        if settings.ordinary_comments or _MENTIONS_REQUIREMENT.search(source.text):
            _add_comments(inventory, path)
        if settings.duvet:
            inventory.links += (
                Link(cited.text, cited.owner, frozenset({path}), cited.clause)
                for cited in cited_requirements(sources, path)
                if cited.owner
            )
    for path in [request.mapping] if request.mapping else sources.matching(settings.mappings):
        _add_mapping(inventory, path, request)
    return inventory


def _add_comments(inventory: Inventory, path: str) -> None:
    sources = inventory.sources
    ordinary = sources.config.claims.ordinary_comments
    for stated in stated_requirements(sources.outline(path), ordinary=ordinary):
        if stated.owner is None:
            message = (
                "This requirement is not checked, since it belongs to no lemma, method or "
                "function. Move it above the declaration that states it."
            )
            identity = stable_id("stray requirement", stated.text)
            inventory.problems.append(
                Finding(identity, Kind.COVERAGE, Weight.NOTE, "", path, stated.line, message)
            )
            continue
        try:
            _link(inventory, stated.text, stated.owner, path)
        except LemmabotError as error:
            inventory.add_error(stated.owner.qualified_name, stated.text, path, stated.line, error)


def _add_mapping(inventory: Inventory, path: str, request: ClaimsRequest) -> None:
    for entry in _entries(inventory, path, is_named=path == request.mapping):
        try:
            declaration = declaration_for(entry, path, inventory.sources, request)
            _link(inventory, entry.requirement, declaration, path)
        except LemmabotError as error:
            inventory.unplaced.add(" ".join(entry.requirement.split()))
            inventory.add_error(entry.name, entry.requirement, path, entry.line, error)


def _entries(inventory: Inventory, path: str, *, is_named: bool) -> list[MappingEntry]:
    raw = inventory.sources.read(path)
    if raw is None or not (is_named or is_mapping(path, raw)):
        return []
    try:
        return read_mapping(path, raw)
    except BadMapping as error:
        inventory.broken_files.add(path)
        inventory.add_error("", path, path, error.line, error.problem)
        return []


def _link(inventory: Inventory, text: str, declaration: Declaration, origin: str) -> None:
    if not text:
        raise LemmabotError("The requirement is empty. Write it after the label.")
    files = frozenset({origin, declaration.file})
    items = _cited_items(inventory, text, origin)
    inventory.cited.update(items)
    links = [Link(item.text, declaration, files | {item.file}) for item in items]
    inventory.links += links or [Link(" ".join(text.split()), declaration, files)]


def _cited_items(inventory: Inventory, text: str, origin: str) -> list[RequirementItem]:
    """Return the items that a requirement cites; none if it is a sentence of its own."""
    citation = _CITATIONS.match(text)
    if citation is None:
        return []
    identifiers = re.findall(ID, citation[0])
    rest = text[citation.end() :].strip()
    if rest.strip("."):
        # "R1: a reminder of what it says" cites R1. "SHA256 digests differ" cites nothing.
        known = {item.id.lower() for item in inventory.items}
        if rest[0].isalnum() or not known.issuperset(map(str.lower, identifiers)):
            return []
    return [_item(inventory, identifier, origin) for identifier in identifiers]


def _item(inventory: Inventory, identifier: str, origin: str) -> RequirementItem:
    items = [item for item in inventory.items if item.id.lower() == identifier.lower()]
    if not items:
        advice = did_you_mean(identifier, (item.id for item in inventory.items))
        advice = advice or " Add it to a file that claims.requirements lists, or write it out here."
        raise LemmabotError(f"No requirements file has an item {identifier}.{advice}")
    nearest = max(shared_folders(item.file, origin) for item in items)
    items = [item for item in items if shared_folders(item.file, origin) == nearest]
    if len({item.text for item in items}) > 1:
        places = " and ".join(f"{item.file}:{item.line}" for item in items)
        raise LemmabotError(f"{identifier} is defined at {places}. Give each its own ID.")
    return items[0]
