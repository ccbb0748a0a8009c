"""A person's own checkout: its files as they are on disk, and how they differ from a commit."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lemmabot.config import CONFIG_PATH, Config, parse_config
from lemmabot.errors import LemmabotError
from lemmabot.git.objects import SUBMODULE_MODE, read_blobs
from lemmabot.git.process import Git, GitFailed, split_names
from lemmabot.git.snapshot import (
    GitFolder,
    Snapshot,
    matters,
    may_be_used,
    scope_between,
    take_snapshot,
)
from lemmabot.tree import FileSelection, Tree

_NOT_CHECKED_OUT = "It is not checked out. Run `git submodule update --init --recursive`."
_IF_SHALLOW = (
    "If this clone is shallow, run `git fetch --unshallow` "
    "(in GitHub Actions, check out with `fetch-depth: 0`)."
)


async def work_tree(root: Path) -> Tree:
    """List the tracked and untracked files, without those that git ignores."""
    git = Git(root, personal=True)
    tracked = split_names(await git("ls-files", "-z", "--cached"))
    others = split_names(await git("ls-files", "-z", "--others", "--exclude-standard"))
    # Editors mark an open file with a link that leads nowhere.
    return Tree(
        root, listing=_expand(root, [*tracked, *(n for n in others if (root / n).exists())])
    )


async def tree_at(root: Path) -> Tree:
    """Return a folder's files, whether or not it is a checkout."""
    return await work_tree(root) if (root / ".git").exists() else Tree(root)


def checkout_around(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


async def commit_tree(root: Path, reference: str) -> Tree:
    """Read the Dafny files and the settings of the commit that `reference` names."""
    git = Git(root, personal=True)
    folder = GitFolder(git, await _commit(git, reference), _open_submodule)
    return (await take_snapshot(folder, ())).tree()


async def settings_at(root: Path, reference: str) -> bytes | None:
    """Read the settings file of the commit that `reference` names, if it has one."""
    return await file_at(root, reference, CONFIG_PATH)


async def file_at(root: Path, reference: str, path: str) -> bytes | None:
    """Read a file of the commit that `reference` names, if it has that file."""
    git = Git(root, personal=True)
    commit = await _commit(git, reference)
    try:
        return await git("cat-file", "blob", f"{commit}:{path}")
    except GitFailed:
        return None


async def work_tree_scope(
    root: Path, reference: str, config: Config | None = None
) -> FileSelection:
    """Compare the work tree with the commit at which it branched from `reference`.

    `config` says which requirement files count. By default, it is that of `reference`.
    """
    git = Git(root, personal=True)
    commit = await _merge_base(git, reference)
    patterns = (config or parse_config(await settings_at(root, reference))).claims.patterns
    head = (await work_tree(root)).with_files(await _outside_sparse_checkout(git, patterns))
    before = await take_snapshot(GitFolder(git, commit, _open_submodule), patterns)
    # A submodule that neither side uses is not in the snapshot, and is no change. The files of
    # one that only the head uses, or that could not be read, count as new.
    now = [path for path in head.paths if matters(path, patterns)]
    head = head.frozen(now)
    for folder, entry in before.entries.items():
        if entry.mode == SUBMODULE_MODE:
            around = {p: head.overlay.get(p) for p in now if not p.startswith(f"{folder}/")}
            is_read = any(path.startswith(f"{folder}/") for path in before.files)
            if not (is_read or folder in before.unfetched or may_be_used(folder, around)):
                now = list(around)
    base = head.with_files(dict.fromkeys(now) | dict(before.files))
    scope = scope_between(base, head, sorted({*now, *before.files}))
    unread = [
        path for path in await _absent_and_moved(git, before) if may_be_used(path, head.overlay)
    ]
    return replace(scope, unread_submodules=dict.fromkeys(unread, _NOT_CHECKED_OUT))


async def find_commit(root: Path, reference: str) -> str | None:
    """Return the commit that `reference` names, or None if this clone does not have it."""
    try:
        return await _commit(Git(root, personal=True), reference)
    except GitFailed:
        return None


async def default_branch(root: Path, named_by_ci: Sequence[str] = ()) -> str:
    """Return the branch that the origin starts clones on.

    A repository that was not cloned does not record it. Then take the first that exists of those
    that its workflows name and of the usual names, and last the one that is checked out.
    """
    git = Git(root, personal=True)
    with suppress(GitFailed):
        origin = await git.line("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
        return origin.removeprefix("origin/")
    for name in (*named_by_ci, "main", "master", "trunk", "develop"):
        for place in ("refs/remotes/origin", "refs/heads"):
            if await find_commit(root, f"{place}/{name}"):
                return name
    with suppress(GitFailed):
        return await git.line("symbolic-ref", "--short", "HEAD")
    return "main"


async def origin_of(root: Path) -> tuple[str, str]:
    """Return a clone's origin and the newest commit that it shares with it, or two empty texts."""
    if (root / ".git").exists():
        with suppress(GitFailed):
            git = Git(root, personal=True)
            url = await git.line("config", "--get", "remote.origin.url")
            return url, await git.line("merge-base", "HEAD", "origin/HEAD")
    return "", ""


async def _commit(git: Git, reference: str) -> str:
    await git("rev-parse", "--git-dir")  # fails in git's own words if it distrusts the folder
    try:
        return await git.line(
            "rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}"
        )
    except GitFailed:
        raise GitFailed(
            f"git knows no commit called {reference}. Check the name, or fetch it. {_IF_SHALLOW}"
        ) from None


async def _merge_base(git: Git, reference: str) -> str:
    commit = await _commit(git, reference)
    try:
        return await git.line("merge-base", commit, "HEAD")
    except GitFailed:
        raise LemmabotError(
            f"{reference} and HEAD have no commit in common here. {_IF_SHALLOW}"
        ) from None


async def _outside_sparse_checkout(git: Git, patterns: Sequence[str]) -> dict[str, bytes]:
    """Read from the index the files that git left off the disk. They are not deleted."""
    shas: dict[str, str] = {}
    for record in split_names(await git("ls-files", "-z", "-t", "--stage")):
        details, _, path = record.partition("\t")
        tag, mode, sha, _ = details.split()
        is_left_out = tag == "S" and mode.startswith("100") and not (git.folder / path).exists()
        if is_left_out and matters(path, patterns):
            shas[path] = sha
    blobs = await read_blobs(git, shas.values())
    return {path: blobs[sha] for path, sha in shas.items()}


async def _absent_and_moved(git: Git, before: Snapshot) -> list[str]:
    """Return the submodules that are not checked out, and are not at the base's commit."""
    found = []
    for record in split_names(await git("ls-files", "-z", "--stage")):
        details, _, path = record.partition("\t")
        mode, sha, _ = details.split()
        if mode == SUBMODULE_MODE and not (git.folder / path / ".git").exists():
            found += [] if path in before.entries and before.entries[path].sha == sha else [path]
    return found


async def _open_submodule(parent: GitFolder, path: str, commit: str) -> GitFolder:
    folder = parent.git.folder / path
    if not (folder / ".git").exists():
        raise GitFailed(_NOT_CHECKED_OUT)
    return GitFolder(Git(folder, personal=True), commit, _open_submodule)


def _expand(root: Path, names: list[str]) -> tuple[str, ...]:
    """Return the files that exist for git's names.

    Git lists a submodule, or a link to a folder, as one name; and a deleted file still.
    """
    paths: list[str] = []
    for name in dict.fromkeys(name.rstrip("/") for name in names):
        place = root / name
        if not place.is_dir():
            paths += [name] if place.is_file() or place.is_symlink() else []
        elif place.resolve().is_relative_to(root) and place.resolve() != root:
            paths += (f"{name}/{inner}" for inner in Tree(place).paths)
    return tuple(paths)
