"""Record a project's files when an agent's session starts, and compare with them later.

The record lies outside the work tree and outside git, so no edit, commit or reset moves it.
"""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from lemmabot.cache import Cache
from lemmabot.dafny.project.file_index import included_paths
from lemmabot.errors import LemmabotError
from lemmabot.git.local import find_commit, tree_at, work_tree_scope
from lemmabot.git.process import GitFailed
from lemmabot.git.snapshot import matters, scope_between
from lemmabot.text import decode
from lemmabot.tree import FileSelection, Tree, UnreadableFile, is_dafny

# The number is the format's version.
_SESSIONS, _LATEST, _FILES = "session-1", "latest-session-1", "session-file-1"
_TOLD = "session-remark-1"
_UNREADABLE = "unreadable"


@dataclass
class Session:
    id: str
    root: str
    files: dict[str, str]
    """The digest of each file as it was at the start."""
    blocks: dict[str, int] = field(default_factory=dict)
    """How often each finding has stopped the agent from ending its turn, by its ID."""
    blocks_in_a_row: int = 0
    settled: str = ""
    """The digest of the state in which the agent was last allowed to stop."""
    warning: str = ""
    """What the person was told of that state, if it did not pass."""
    written: list[str] = field(default_factory=list)
    """Other files that the agent has written. They count even if git ignores them."""


@dataclass(frozen=True)
class Sessions:
    store: Cache

    async def start(self, session_id: str, root: Path, *, is_resumed: bool) -> None:
        """Record the files. A session that is resumed under a new ID keeps the last record."""
        earlier = await self.store.get(_LATEST, str(root)) if is_resumed else None
        files = earlier if earlier is not None else await self._record(await _on_disk(root))
        await self.store.put(_LATEST, str(root), files)
        await self.save(Session(session_id, str(root), files))

    async def start_late(self, session_id: str, root: Path) -> Session:
        """Start from the last commit, or else from nothing: the files may be the agent's by now."""
        has_commit = (root / ".git").exists() and await find_commit(root, "HEAD")
        base = (await work_tree_scope(root, "HEAD")).base if has_commit else None
        session = Session(session_id, str(root), await self._record(base) if base else {})
        await self.save(session)
        return session

    async def find(self, session_id: str) -> Session | None:
        try:
            return Session(**await self.store.get(_SESSIONS, session_id) or {})
        except TypeError:  # missing or damaged
            return None

    async def save(self, session: Session) -> None:
        """Raises LemmabotError if it cannot: without its count, a hook could block for ever."""
        await self.store.put(_SESSIONS, session.id, asdict(session))
        if await self.find(session.id) != session:
            raise LemmabotError(
                "The session cannot be stored. Point LEMMABOT_CACHE_DIR at a folder that can be "
                "written to."
            )

    async def watch(self, session: Session, path: str) -> None:
        if path not in session.files and path not in session.written:
            session.written.append(path)
            await self.save(session)

    async def is_news(self, session: Session, remark: str) -> bool:
        """Return whether the agent has not had this remark yet, and note that it now has."""
        key = ascii((session.id, remark))
        was_told = await self.store.get(_TOLD, key)
        await self.store.put(_TOLD, key, True)
        return not was_told

    async def original(self, session: Session, path: str) -> bytes | None:
        """Return a file as it was at the start, or None if there was no such file to read."""
        digest = session.files.get(path, _UNREADABLE)
        if digest == _UNREADABLE:
            return None
        if (text := await self.store.get(_FILES, digest)) is None:
            raise LemmabotError(f"The cache has lost the old {path}. Start a new session.")
        return str(text).encode("latin-1")

    async def change(self, session: Session) -> FileSelection:
        """Return what differs on disk from the start. Ignoring a file in git does not hide it."""
        tree = await _on_disk(Path(session.root))
        now = _read(tree, [*session.files, *session.written])
        digests = _digests(now)
        paths = sorted({*now, *session.files})
        edited = [path for path in paths if digests.get(path) != session.files.get(path)]
        head = tree.with_files(now)
        base = head.with_files({path: await self.original(session, path) for path in edited})
        return scope_between(base, head, edited)

    async def _record(self, tree: Tree) -> dict[str, str]:
        files = _read(tree, ())
        digests = _digests(files)
        for path, content in files.items():
            if isinstance(content, bytes):
                await self.store.put(_FILES, digests[path], content.decode("latin-1"))
        return digests


def state_of(change: FileSelection) -> str:
    """Return a digest of the changed files as they are now."""
    contents = {path: change.head.overlay.get(path) for path in change.paths}
    present = {path: content for path, content in contents.items() if content is not None}
    return hashlib.sha256(ascii((change.paths, _digests(present))).encode()).hexdigest()


async def _on_disk(root: Path) -> Tree:
    """Return the project's files. Git only lists them, so a damaged repository hides nothing."""
    try:
        return await tree_at(root)
    except GitFailed:
        return Tree(root)


def _read(tree: Tree, known: Collection[str]) -> dict[str, bytes | UnreadableFile]:
    """Read the files that lemmabot may need, with those that they include and git ignores."""
    files: dict[str, bytes | UnreadableFile] = {}
    waiting = list({*known, *(path for path in tree.paths if matters(path, ()))})
    seen = set(waiting)
    for path in waiting:
        try:
            if (raw := tree.read(path)) is None:
                continue
        except UnreadableFile as error:
            files[path] = error
            continue
        files[path] = raw
        included = set(included_paths(path, decode(raw)[0])) - seen if is_dafny(path) else set()
        waiting += (each for each in included if not each.startswith(("/", "../")))
        seen |= included
    return files


def _digests(files: Mapping[str, bytes | UnreadableFile]) -> dict[str, str]:
    return {
        path: hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else _UNREADABLE
        for path, content in files.items()
    }
