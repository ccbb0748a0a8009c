"""Read and write acceptances that are kept as files in the repository, one file each.

Only the ID in a file decides anything. It is a hash of what was accepted, so an acceptance lapses
when the meaning changes. The other keys are for the person who reviews the file.
"""

import itertools
import re
from typing import Any

from lemmabot.config import read_toml
from lemmabot.errors import LemmabotError
from lemmabot.findings import Acceptance, Claim, Finding
from lemmabot.text import printable, read_prose
from lemmabot.tree import FileSelection, Tree

FORMAT_VERSION = 1
DEFAULT_FOLDER = ".github/lemmabot-accepted"

_WRITE_AGAIN = "Delete the file, and write it again with `lemmabot accept`."


def accepted_in_files(scope: FileSelection, folder: str | None) -> tuple[Acceptance, ...]:
    """Return the acceptances that the change adds to `folder`. Each is `by` its file's path.

    A file that the base had was a decision about an earlier change, even if it is now edited or
    moved. Without a base, all files are new. Raises LemmabotError for a file that cannot be read.
    """
    if folder is None:
        return ()
    head, base = scope.head, scope.base
    paths = [path for path in (scope.paths if base else head.paths) if _is_in(folder, path)]
    now = {path: head.read(path) for path in paths}
    before = {path: base.read(path) if base else None for path in paths}
    _refuse_links(head, folder, paths)
    removed = {read_prose(raw) for path, raw in before.items() if raw and now[path] is None}
    return tuple(
        _parse(raw, path)
        for path, raw in now.items()
        if raw is not None and before[path] is None and read_prose(raw) not in removed
    )


def is_placeholder(reason: str) -> bool:
    """Return whether it is the word that a printed command has in the place of a reason."""
    return reason.strip(" <>\"'`").lower() == "reason"


def new_file_name(scope: FileSelection, folder: str, subject: Finding | Claim) -> str:
    """Return a path that neither side has, so that the file counts as added by the change."""
    about = re.sub(r"[^A-Za-z0-9_.]+", "-", subject.name or subject.file)[-60:].strip("-.")
    stem = f"{folder}/{about}-{subject.id}" if about else f"{folder}/{subject.id}"
    names = (f"{stem}-{n}.toml" if n > 1 else f"{stem}.toml" for n in itertools.count(1))
    trees = (scope.head, scope.base or scope.head)
    return next(name for name in names if all(tree.read(name) is None for tree in trees))


def file_text(subject: Finding | Claim, reason: str) -> str:
    """Write the file that accepts a finding or a claim."""
    import tomlkit  # only `accept` writes, and every command reads

    values = {"id": subject.id, "reason": reason, "name": subject.name, "file": subject.file}
    if isinstance(subject, Claim):
        values |= {"kind": "claim", "requirement": subject.requirement, "what": subject.explanation}
    else:
        values |= {"kind": subject.kind.value, "what": subject.message}
    values["evidence"] = subject.evidence
    texts = {k: tomlkit.string(printable(v), multiline="\n" in v) for k, v in values.items() if v}
    heading = "# Written by `lemmabot accept`. It counts only for the change that adds it.\n"
    return heading + tomlkit.dumps({"version": FORMAT_VERSION, **texts})


def _is_in(folder: str, path: str) -> bool:
    return path.startswith(f"{folder}/") and path.endswith(".toml")


def _refuse_links(tree: Tree, folder: str, paths: list[str]) -> None:
    """Raise for a file behind a link: the folder's code owners would never have seen it."""
    for path in paths if tree.on_disk else ():
        if (tree.root / path).resolve() != tree.root.resolve() / path:
            raise LemmabotError(f"{path} is reached through a link. Put the file in {folder}.")


def _parse(raw: bytes, path: str) -> Acceptance:
    table = read_toml(raw, path)
    version = table.get("version")
    if type(version) is not int or version < 1:
        raise LemmabotError(f"{path} is no acceptance: it has no `version = 1`. {_WRITE_AGAIN}")
    if version > FORMAT_VERSION:
        raise LemmabotError(
            f"{path} has format {version}, and this lemmabot reads format {FORMAT_VERSION}. "
            "Upgrade lemmabot."
        )
    return Acceptance(_text(table, "id", path).lower(), path, _text(table, "reason", path))


def _text(table: dict[str, Any], key: str, path: str) -> str:
    value = table.get(key)
    if not isinstance(value, str) or not value.strip():
        raise LemmabotError(f"{path} needs `{key}`, as text in quotes. {_WRITE_AGAIN}")
    return value.strip()
