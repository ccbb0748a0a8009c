"""The files of a commit that matter to lemmabot, in memory, with links and submodules followed."""

import posixpath
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lemmabot.config import matches_any
from lemmabot.errors import LemmabotError
from lemmabot.git.objects import LINK_MODE, SUBMODULE_MODE, TreeEntry, list_files, read_blobs
from lemmabot.git.process import Git, GitFailed
from lemmabot.tree import (
    LEMMASCRIPT_LIST,
    MAX_FILE_BYTES,
    SUBMODULE_LIST,
    Content,
    FileSelection,
    FileTooLarge,
    Tree,
    UnreadableFile,
    is_compiled_library,
    is_dafny,
)

MAX_TOTAL_BYTES = 256 * 1024 * 1024
_ABOUT_INPUTS = (".toml", SUBMODULE_LIST, LEMMASCRIPT_LIST, ".dfy.gen")
_MAX_LINK_HOPS = 16
_MAX_LINKED_FILES = 50_000
_MAX_SUBMODULE_DEPTH = 4
_MAX_RENAME_PAIRS = 40_000
_PROJECT_WORDS = re.compile(rb"\.dfy|\blibrary\W*=", re.IGNORECASE)

OpenSubmodule = Callable[["GitFolder", str, str], Awaitable["GitFolder"]]
"""Given a repository, the path of a submodule in it and that submodule's commit."""


@dataclass(frozen=True)
class GitFolder:
    git: Git
    commit: str
    open_submodule: OpenSubmodule
    url: str = ""


@dataclass(frozen=True)
class Snapshot:
    entries: Mapping[str, TreeEntry]
    """The commit's own files, of every type."""
    files: Mapping[str, Content]
    unfetched: Mapping[str, str] = field(default_factory=dict)
    """Submodules that the Dafny code may use and that could not be read, each with the reason."""

    def tree(self) -> Tree:
        return Tree(Path("/"), self.files, listing=(), on_disk=False)

    def unfetched_since(self, earlier: "Snapshot") -> dict[str, str]:
        """Return the unread submodules that are at another commit, or lie in one that is."""
        changed = [
            f"{path}/" for path, entry in self.entries.items() if entry != earlier.entries.get(path)
        ]
        return {p: why for p, why in self.unfetched.items() if f"{p}/".startswith(tuple(changed))}


def matters(path: str, patterns: Sequence[str]) -> bool:
    """Return whether lemmabot may read a file. `patterns` name requirement and mapping files."""
    is_input = is_dafny(path) or is_compiled_library(path)
    return is_input or path.endswith(_ABOUT_INPUTS) or matches_any(path, patterns)


async def take_snapshot(repository: GitFolder, patterns: Sequence[str], depth: int = 0) -> Snapshot:
    git = repository.git
    entries = await list_files(git, repository.commit)
    sources = await _follow_links(git, entries)
    wanted = {path: source for path, source in sources.items() if matters(path, patterns)}
    readable = {e for e in wanted.values() if isinstance(e, TreeEntry) and e.size <= MAX_FILE_BYTES}
    if sum(entry.size for entry in readable) > MAX_TOTAL_BYTES:
        raise LemmabotError(
            f"The Dafny files come to more than the limit of {MAX_TOTAL_BYTES // 2**20} MiB. "
            "Move generated ones out of the repository."
        )
    blobs = await read_blobs(git, (entry.sha for entry in readable))
    files: dict[str, Content] = {
        path: _content(path, source, blobs) for path, source in wanted.items()
    }
    unfetched: dict[str, str] = {}
    for path, entry in entries.items():
        if (
            entry.mode == SUBMODULE_MODE
            and depth < _MAX_SUBMODULE_DEPTH
            and may_be_used(path, files)
        ):
            try:
                submodule = await repository.open_submodule(repository, path, entry.sha)
                inner = await take_snapshot(submodule, (), depth + 1)
            except GitFailed as error:
                unfetched[path] = str(error)
                continue
            files |= {f"{path}/{name}": content for name, content in inner.files.items()}
            unfetched |= {f"{path}/{name}": why for name, why in inner.unfetched.items()}
    return Snapshot(entries, files, unfetched)


def scope_between(base: Tree, head: Tree, paths: Sequence[str] | None = None) -> FileSelection:
    """What differs among `paths`; by default, among all files of both trees."""
    paths = sorted({*base.paths, *head.paths}) if paths is None else paths
    before, after = ({path: _comparable(tree, path) for path in paths} for tree in (base, head))
    changed = tuple(path for path in paths if before[path] != after[path])
    gone = {p: old for p in changed if is_dafny(p) and after[p] is None and (old := before[p])}
    added = {p: new for p in changed if is_dafny(p) and before[p] is None and (new := after[p])}
    return FileSelection(head, changed, base, _renames(gone, added))


def _content(path: str, source: TreeEntry | UnreadableFile, blobs: Mapping[str, bytes]) -> Content:
    if isinstance(source, UnreadableFile):
        return source
    return blobs[source.sha] if source.sha in blobs else FileTooLarge(path, source.sha)


def _comparable(tree: Tree, path: str) -> bytes | None:
    """Return a file's bytes with plain line ends, since git may check out others than it stores."""
    try:
        content = tree.read(path)
    except UnreadableFile as error:
        return f"\0{error}{error.identity}".encode(errors="replace")
    if content is None or b"\0" in content:  # in UTF-16, those two bytes are no line end
        return content
    return content.replace(b"\r\n", b"\n")


def _renames(gone: Mapping[str, bytes], added: Mapping[str, bytes]) -> dict[str, str]:
    """Pair added files with removed ones as git does: the same bytes, or half of the lines."""
    by_content = {content: path for path, content in gone.items()}
    renames = {new: by_content.pop(text) for new, text in added.items() if text in by_content}
    old_lines = {path: set(content.split(b"\n")) for content, path in by_content.items()}
    if len(old_lines) * len(added) > _MAX_RENAME_PAIRS:
        return renames
    for new in sorted(added.keys() - renames.keys()):
        lines = set(added[new].split(b"\n"))
        shared = {
            old: len(lines & other) / max(len(lines), len(other))
            for old, other in old_lines.items()
        }
        if shared and shared[best := max(shared, key=shared.__getitem__)] >= 0.5:
            renames[new] = best
            del old_lines[best]
    return renames


def may_be_used(submodule: str, files: Mapping[str, Content]) -> bool:
    """Return whether an include or a project may reach into a submodule.

    One can be gigabytes of test data, so no other is read.
    """
    name = re.escape(posixpath.basename(submodule).encode(errors="surrogateescape"))
    in_a_path = re.compile(rb"[\"/\\]" + name + rb"[/\\]")

    def reaches(path: str, text: bytes) -> bool:
        if is_dafny(path):
            return bool(in_a_path.search(text))
        is_project = path.lower().endswith("dfyconfig.toml") or (
            path.endswith(".toml") and bool(_PROJECT_WORDS.search(text))
        )
        # A project can take in all beneath its folder, and a path in it can lead anywhere.
        return is_project and (submodule.startswith(path[: path.rfind("/") + 1]) or b".." in text)

    texts = ((path, content) for path, content in files.items() if isinstance(content, bytes))
    return any(reaches(path, text.replace(b"\0", b"")) for path, text in texts)


async def _follow_links(
    git: Git, entries: Mapping[str, TreeEntry]
) -> dict[str, TreeEntry | UnreadableFile]:
    plain = {p: e for p, e in entries.items() if e.mode not in (LINK_MODE, SUBMODULE_MODE)}
    links = {p: e.sha for p, e in entries.items() if e.mode == LINK_MODE and e.size < 4096}
    texts = await read_blobs(git, links.values())
    targets = {path: texts[sha].decode("utf-8", "surrogateescape") for path, sha in links.items()}
    sources: dict[str, TreeEntry | UnreadableFile] = dict(plain)
    for link in links:
        target = _resolve(link, targets)
        if target is None:
            sources[link] = UnreadableFile.outside(link)
        elif target in plain:
            sources[link] = plain[target]
        elif is_dafny(link):
            sources[link] = UnreadableFile(f"{link} is a link to no file. Fix it, or remove it.")
        elif target and len(sources) < len(plain) + _MAX_LINKED_FILES:
            inside = (path for path in plain if path.startswith(f"{target}/"))
            sources |= {link + path.removeprefix(target): plain[path] for path in inside}
    return sources


def _resolve(path: str, targets: Mapping[str, str]) -> str | None:
    """Where a path leads, or None if that is outside the repository or nowhere."""
    done: list[str] = []
    ahead, hops = path.split("/"), 0
    while ahead:
        part = ahead.pop(0)
        target = targets.get("/".join([*done, part]))
        if target is not None:
            hops += 1
            if target.startswith("/") or hops > _MAX_LINK_HOPS:
                return None
            ahead = target.split("/") + ahead
        elif part == "..":
            if not done:
                return None
            done.pop()
        elif part not in ("", "."):
            done.append(part)
    return "/".join(done)
