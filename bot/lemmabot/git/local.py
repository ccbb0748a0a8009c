"""A person's own checkout: its files as they are on disk, and how they differ from a commit."""

from pathlib import Path

from lemmabot.config import CONFIG_PATH, load_config
from lemmabot.errors import LemmabotError
from lemmabot.git.objects import SUBMODULE_MODE
from lemmabot.git.process import Git, GitFailed, split_names
from lemmabot.git.snapshot import GitFolder, matters, scope_between, take_snapshot
from lemmabot.tree import FileSelection, Tree


async def work_tree(root: Path) -> Tree:
    """Tracked and untracked files, without those that git ignores."""
    listed = await Git(root, personal=True)("ls-files", "-z", "-co", "--exclude-standard")
    return Tree(root, listing=_expand(root, split_names(listed)))


async def work_tree_scope(root: Path, reference: str) -> FileSelection:
    git = Git(root, personal=True)
    commit = await _merge_base(git, reference)
    head = await work_tree(root)
    try:
        settings = await git("cat-file", "blob", f"{commit}:{CONFIG_PATH}")
    except GitFailed:
        settings = None
    claims = load_config(head.with_files({CONFIG_PATH: settings})).claims
    patterns = (*claims.requirements, *claims.mappings)
    before = await take_snapshot(GitFolder(git, commit, _open_submodule), patterns)
    # A submodule that nothing named is not in the snapshot, and is no change. One that could
    # not be read may have changed, so its files count as new.
    unread = tuple(
        f"{path}/"
        for path, entry in before.entries.items()
        if entry.mode == SUBMODULE_MODE
        and path not in before.unfetched
        and not any(name.startswith(f"{path}/") for name in before.files)
    )
    now = [path for path in head.paths if matters(path, patterns) and not path.startswith(unread)]
    base = head.with_files(dict.fromkeys(now) | dict(before.files))
    return scope_between(base, head.frozen(now), sorted({*now, *before.files}))


async def _merge_base(git: Git, reference: str) -> str:
    try:
        commit = await git.line(
            "rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}"
        )
    except GitFailed:
        raise LemmabotError(
            f"git knows no commit called {reference}. Check the name, or fetch it."
        ) from None
    try:
        return await git.line("merge-base", commit, "HEAD")
    except GitFailed:
        raise LemmabotError(
            f"{reference} and HEAD have no commit in common here. If this clone is shallow, "
            "run `git fetch --unshallow` (in GitHub Actions, check out with `fetch-depth: 0`)."
        ) from None


async def _open_submodule(parent: GitFolder, path: str, commit: str) -> GitFolder:
    folder = parent.git.folder / path
    if not (folder / ".git").exists():
        raise GitFailed("It is not checked out. Run `git submodule update --init --recursive`.")
    return GitFolder(Git(folder, personal=True), commit, _open_submodule)


def _expand(root: Path, names: list[str]) -> tuple[str, ...]:
    """Git lists a submodule, or a link to a folder, as one name; and a deleted file still."""
    paths: list[str] = []
    for name in dict.fromkeys(name.rstrip("/") for name in names):
        place = root / name
        if not place.is_dir():
            paths += [name] if place.is_file() or place.is_symlink() else []
        elif place.resolve().is_relative_to(root) and place.resolve() != root:
            paths += (f"{name}/{inner}" for inner in Tree(place).paths)
    return tuple(paths)
