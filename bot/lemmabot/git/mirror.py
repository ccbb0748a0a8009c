"""A bare copy of one repository, fetched a little at a time and shared by jobs and processes."""

import asyncio
import posixpath
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from filelock import AsyncFileLock

from lemmabot.cache import content_key, write_atomically
from lemmabot.git.objects import list_files
from lemmabot.git.process import Git, GitFailed, Remote, split_names
from lemmabot.git.snapshot import GitFolder, Snapshot, take_snapshot

_SHA = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_SCP_ADDRESS = re.compile(r"[\w.-]+@([\w.-]+):/?(.*)")
_REPOSITORY_PATH = re.compile(r"/[\w.-]+/[\w.-]+")
# A commit can reach GitHub's git servers after the webhook that announces it.
_RETRY_SECONDS = (0.2, 1.0, 3.0)
_MUTEX = "lemmabot.mutex"
_PLAIN_DIFF = ("--text", "--no-ext-diff", "--no-textconv", "--no-color")


@dataclass(frozen=True)
class Mirror:
    folder: Path
    remote: Remote

    @property
    def _git(self) -> Git:
        return Git(self.folder)

    async def fetch(self, head: str, base: str) -> str:
        """Fetch a commit, and a branch or another commit. Returns the commit that `base` names."""
        if not _SHA.fullmatch(head):
            raise GitFailed(f"{head!r} is not a commit's ID.")
        source = base if _SHA.fullmatch(base) else f"refs/heads/{base}"
        async with _exclusive(self.folder):
            if not (source == base and await _has(self._git, head, base)):
                await _fetch(self._git, self.remote, [head, source])
                return await self._git.line("rev-parse", _kept_as(source))
        return base

    async def discard_if_damaged(self) -> None:
        """Empty the mirror unless git finds it sound. The next fetch fills it again."""
        async with _exclusive(self.folder):
            try:
                await self._git("fsck", "--no-dangling", "--no-progress")
            except GitFailed:
                await asyncio.to_thread(_empty, self.folder)

    async def merge_base(self, one: str, other: str) -> str:
        try:
            return await self._git.line("merge-base", one, other)
        except GitFailed:
            raise GitFailed("The branch shares no history with its base. Rebase it.") from None

    async def snapshot(self, commit: str, patterns: Sequence[str] = ()) -> Snapshot:
        """Read a commit's Dafny and TOML files, and those that `patterns` name."""
        opener = partial(_open_submodule, self.folder / "submodules.git", self.remote)
        return await take_snapshot(GitFolder(self._git, commit, opener, self.remote.url), patterns)

    async def read(self, commit: str, path: str) -> bytes | None:
        output = await self._git("cat-file", "--batch", stdin=f"{commit}:{path}\n".encode())
        header, _, content = output.partition(b"\n")
        return content[:-1] if header.split()[-2] == b"blob" else None

    async def tree_sha(self, commit: str) -> str:
        return await self._git.line("rev-parse", f"{commit}^{{tree}}")

    async def diff(self, base: str, head: str, path: str, old_path: str | None = None) -> bytes:
        """One file's diff, with three lines of context as on GitHub."""
        paths = dict.fromkeys([path, old_path or path])
        return await self._git(
            "diff-tree", "-p", "-U3", "-M", *_PLAIN_DIFF, base, head, "--", *paths
        )

    async def patch(self, commit: str, files: Mapping[str, bytes]) -> str:
        """Return a patch that gives a commit's files these bytes, even if pasted in a comment."""
        with tempfile.TemporaryDirectory(prefix="lemmabot-") as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            await self._git("read-tree", commit, environment=index)
            listed = await list_files(self._git, commit, *files)
            for path, content in files.items():
                blob = await self._git.line(
                    "hash-object", "-w", "--no-filters", "--stdin", stdin=content
                )
                entry = f"{listed[path].mode if path in listed else '100644'},{blob},{path}"
                await self._git("update-index", "--add", "--cacheinfo", entry, environment=index)
            # A comment keeps neither carriage returns nor bytes that are not UTF-8.
            attributes = "" if _is_plain_text(files) else "* binary\n"
            await asyncio.to_thread(Path(scratch, "attributes").write_text, attributes)
            patch = await self._git(
                *("-c", f"core.attributesFile={scratch}/attributes"),
                *("diff-index", "--cached", "-p", "--binary", "--no-ext-diff", commit),
                environment=index,
            )
        return patch.decode("utf-8", "surrogateescape")


def _is_plain_text(files: Mapping[str, bytes]) -> bool:
    return all(
        b"\r" not in content and content.decode(errors="replace").encode() == content
        for content in files.values()
    )


def same_host_url(written: str, parent_url: str) -> str | None:
    """A submodule's address as one that our token can fetch; None if it is on another host."""
    parent = urlsplit(parent_url)
    host: str | None
    if written.startswith(("./", "../")):
        host, path = parent.hostname, posixpath.normpath(f"{parent.path}/{written}")
    elif scp := _SCP_ADDRESS.fullmatch(written):
        host, path = scp[1].lower(), f"/{scp[2]}"
    else:
        try:
            host, path = urlsplit(written).hostname, urlsplit(written).path
        except ValueError:
            return None
    path = path.rstrip("/")
    if host != parent.hostname or not _REPOSITORY_PATH.fullmatch(path) or "/.." in path:
        return None
    return f"{parent.scheme}://{parent.netloc}{path}"


async def _open_submodule(
    folder: Path, remote: Remote, parent: GitFolder, path: str, commit: str
) -> GitFolder:
    listing = await parent.git(
        "config", "-z", "--list", "--no-includes", "--blob", f"{parent.commit}:.gitmodules"
    )
    settings = {key: value for key, _, value in (r.partition("\n") for r in split_names(listing))}
    names = (
        key.removesuffix("path")
        for key, at in settings.items()
        if key.endswith(".path") and at == path
    )
    url = same_host_url(settings.get(f"{next(names, '')}url", ""), parent.url)
    if url is None:
        raise GitFailed("Only submodules on the same GitHub host are fetched. Mirror it there.")
    git = Git(folder)
    async with _exclusive(folder):
        if not await _has(git, commit):
            await _fetch(git, Remote(url, remote.token), [commit], is_submodule=True)
    return GitFolder(git, commit, parent.open_submodule, url)


async def _fetch(
    git: Git, remote: Remote, sources: Sequence[str], *, is_submodule: bool = False
) -> None:
    options = ["--depth=1"] if is_submodule else []
    refspecs = {_kept_as(source): source for source in sources}
    arguments = (
        *("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "--", remote.url),
        *(f"+{source}:{kept}" for kept, source in refspecs.items()),
        *(source for source in sources if source not in refspecs.values()),
    )
    for pause in (*_RETRY_SECONDS, None):
        try:
            await git(*arguments, environment=remote.environment())
            return
        except GitFailed as error:
            # The token has just worked for the parent, so waiting would not reveal a submodule.
            if pause is None or (is_submodule and str(error).endswith("not found")):
                raise GitFailed(f"The fetch failed ({error}). Press Re-run to try again.") from None
            await asyncio.sleep(pause)


def _kept_as(source: str) -> str:
    """Return the ref that tells the next fetch what we have. There are 256 of a kind at most."""
    kind = "commits" if _SHA.fullmatch(source) else "branches"
    return f"refs/{kind}/{content_key(source)[:2]}"


async def _has(git: Git, *commits: str) -> bool:
    """Return whether the commits are here whole. A killed fetch can leave one without its files."""
    try:
        await git("rev-list", "--quiet", "--objects", *commits, "--not", "--all")
    except GitFailed:
        return False
    return True


@asynccontextmanager
async def _exclusive(folder: Path) -> AsyncIterator[None]:
    """Hold a mirror, creating it if need be. The lock ends with the process, however that ends."""
    await asyncio.to_thread(_prepare, folder)
    async with AsyncFileLock(folder / _MUTEX):
        await asyncio.to_thread(_remove_stale_locks, folder)
        yield


def _prepare(folder: Path) -> None:
    """All that git needs of a bare repository. Unlike `git init`, this is safe to race."""
    for part in ("objects", "refs"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for name, content in (("config", "[core]\nbare = true\n"), ("HEAD", "ref: refs/heads/none\n")):
        if not (folder / name).exists():
            write_atomically(folder / name, content)


def _empty(folder: Path) -> None:
    for entry in folder.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        elif entry.name != _MUTEX:  # others are waiting on this very file
            entry.unlink(missing_ok=True)


def _remove_stale_locks(folder: Path) -> None:
    for lock in (*folder.glob("*.lock"), *folder.glob("refs/*/*.lock")):
        lock.unlink(missing_ok=True)
