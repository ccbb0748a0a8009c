"""Find the declaration that a mapping's entry names.

claimcheck is told the Dafny file on its command line. A pull request has no command line, so the
file is the entry's own, or one named like the mapping, or the nearest that declares the name. A
tie is an error: checking the wrong lemma would confirm what nobody checked.
"""

import posixpath
from collections.abc import Callable

from lemmabot.claims.requirements.mappings import MappingEntry
from lemmabot.claims.requirements.sources import Sources, shared_folders
from lemmabot.dafny.project.dfyconfig import path_from
from lemmabot.dafny.project.program import named, the_one
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError, did_you_mean
from lemmabot.results import ClaimsRequest


def declaration_for(
    entry: MappingEntry, mapping: str, sources: Sources, request: ClaimsRequest
) -> Declaration:
    """Return the entry's declaration. Raises LemmabotError unless there is exactly one."""
    file = path_from(mapping, entry.file) if entry.file else request.dafny_file
    if file and file not in sources.files:
        raise LemmabotError(
            f"{file} does not exist, or is excluded.{did_you_mean(file, sources.files)}"
        )
    last_part = entry.name.rpartition(".")[2]
    found = named(sources.callables([file] if file else sources.mentioning(last_part)), entry.name)
    if file and not found:
        found = named(sources.callables(sources.program(file).files), entry.name)
    preferences: list[Callable[[Declaration], int]] = [
        lambda d: f".{request.module}." in f".{d.qualified_name}",
        lambda d: bool(request.mapping) and d.file in sources.named,
        lambda d: _stem(d.file) == _stem(mapping),
        lambda d: shared_folders(d.file, mapping),
    ]
    for preference in preferences:
        best = max(map(preference, found), default=0)
        found = [declaration for declaration in found if preference(declaration) == best]
    if len({declaration.qualified_name for declaration in found}) < len(found):
        places = ", ".join(f"{d.file}:{d.line}" for d in found)
        raise LemmabotError(
            f'{entry.name} is ambiguous: it is declared at {places}. Add a "file" to the entry.'
        )
    among = () if found else sources.callables([file] if file else sources.files)
    return the_one(found, entry.name, among)


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0].lower()
