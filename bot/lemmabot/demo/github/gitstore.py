"""One bare repository, written and read by the real git.

This shares no code with `lemmabot.git`, so that the two cannot share a mistake.
"""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

NO_COMMIT = "0" * 40


@dataclass(frozen=True)
class Special:
    """An executable, a link or a submodule: git's mode, and the content or the commit."""

    mode: str
    content: str | bytes


Content = str | bytes | Special | None
Files = Mapping[str, Content]  # None deletes the file


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    author: str
    message: str


@dataclass(frozen=True)
class Entry:
    mode: str
    sha: str
    path: str


@dataclass(frozen=True)
class Change:
    status: str  # git's letter: A, D, M, R or T
    path: str
    old_path: str
    old_blob: str
    new_blob: str


@dataclass(frozen=True)
class Hunk:
    old: range
    new: range


class GitRefused(Exception):
    """git failed; the message is its own."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.refs: dict[str, str] = {}
        for part in ("refs", "objects"):
            (folder / part).mkdir(parents=True)
        (folder / "HEAD").write_text("ref: refs/heads/main\n")
        (folder / "config").write_text(
            "[core]\nbare = true\nfsync = none\n"
            "[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n"
        )

    def git(self, *arguments: str, stdin: bytes = b"", **environment: str) -> bytes:
        done = subprocess.run(
            ["git", "--literal-pathspecs", *arguments],
            input=stdin,
            capture_output=True,
            cwd=self.folder,
            env={
                "PATH": os.environ.get("PATH", os.defpath),
                "GIT_DIR": ".",
                "GIT_CONFIG_NOSYSTEM": "1",
                **environment,
            },
        )
        if done.returncode:
            raise GitRefused(_decode(done.stderr or done.stdout).strip())
        return done.stdout

    def _ask(self, *arguments: str, stdin: bytes = b"", **environment: str) -> str:
        return _decode(self.git(*arguments, stdin=stdin, **environment)).removesuffix("\n")

    def resolve(self, name: str) -> str:
        """The commit that a branch names; anything else is returned as it is."""
        return self.refs.get(f"refs/heads/{name}") or self.refs.get(name, name)

    def set_ref(self, ref: str, sha: str | None) -> None:
        if sha is None:
            self.git("update-ref", "-d", ref)
            self.refs.pop(ref, None)
        else:
            self.git("update-ref", ref, sha)
            self.refs[ref] = sha

    def holds(self, sha: str, kind: str) -> bool:
        if not re.fullmatch("[0-9a-f]{40}", sha):
            return False
        return self._ask("cat-file", "--batch-check", stdin=sha.encode()).split()[1] == kind

    def commit_files(self, parent: str | None, files: Files, author: str, message: str) -> str:
        """Write a commit that no ref names yet."""
        script = [
            b"commit refs/scratch\nmark :1\n",
            f"committer {author} <{_email(author)}> {int(time.time())} +0000\n".encode(),
            _data(f"{message}\n"),
            f"from {parent}\n".encode() if parent else b"",
            *(_file_command(path, content) for path, content in files.items()),
            b"\nget-mark :1\nreset refs/scratch\n\n",
        ]
        return self._ask("fast-import", "--quiet", stdin=b"".join(script))

    def write_blob(self, content: bytes) -> str:
        return self._ask("hash-object", "-w", "--stdin", stdin=content)

    def write_tree(self, base: str | None, entries: Iterable[Entry]) -> str:
        """Write a tree of the base with these entries. The mode "0" removes a path."""
        listing = "".join(f"{entry.mode} {entry.sha}\t{entry.path}\0" for entry in entries)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            index = f"{scratch}/index"
            if base:
                self.git("read-tree", base, GIT_INDEX_FILE=index)
            self.git(
                "update-index", "-z", "--index-info", stdin=_encode(listing), GIT_INDEX_FILE=index
            )
            return self._ask("write-tree", GIT_INDEX_FILE=index)

    def commit_tree(self, tree: str, parents: Sequence[str], author: str, message: str) -> str:
        return self._ask(
            "commit-tree",
            tree,
            *(word for parent in parents for word in ("-p", parent)),
            stdin=message.encode(),
            GIT_AUTHOR_NAME=author,
            GIT_AUTHOR_EMAIL=_email(author),
            GIT_COMMITTER_NAME="GitHub",
            GIT_COMMITTER_EMAIL=_email("github"),
        )

    def commits(self, *revisions: str) -> list[Commit]:
        """Return the commits of a range, oldest first."""
        log = self._ask("log", "-z", "--reverse", "--format=%H%n%T%n%P%n%an%n%B", *revisions, "--")
        records = (record.split("\n", 4) for record in log.split("\0") if record)
        return [
            Commit(sha, tree, tuple(parents.split()), author, message.strip())
            for sha, tree, parents, author, message in records
        ]

    def commit(self, sha: str) -> Commit:
        return self.commits("-1", sha)[0]

    def merge_base(self, one: str, other: str) -> str:
        return self._ask("merge-base", one, other)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return not self._ask("rev-list", "-1", older, f"^{newer}")

    def changes(self, old: str, new: str) -> list[Change]:
        words = iter(self._ask("diff-tree", "-r", "-z", "-M", old, new).split("\0")[:-1])
        changes = []
        for header in words:
            _, _, old_blob, new_blob, status = header.split()
            old_path = next(words)
            path = next(words) if status.startswith("R") else old_path
            changes.append(Change(status[0], path, old_path, old_blob, new_blob))
        return changes

    def diff(self, old: str, new: str) -> str:
        return self._ask("diff", old, new, "--")

    def hunks(self, change: Change, context: int = 3) -> list[Hunk]:
        """Return the hunks of one file. A binary file or a submodule has none."""
        blobs = [
            self.write_blob(b"") if blob == NO_COMMIT else blob
            for blob in (change.old_blob, change.new_blob)
        ]
        if not all(self.holds(blob, "blob") for blob in blobs):
            return []
        diff = self._ask("diff", f"-U{context}", *blobs)
        headers = re.findall(r"^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", diff, re.MULTILINE)
        return [Hunk(_lines(*header[:2]), _lines(*header[2:])) for header in headers]


def _lines(start: str, count: str) -> range:
    # git numbers an empty range by the line before it.
    first = int(start) + (count == "0")
    return range(first, first + int(count or 1))


def _file_command(path: str, content: Content) -> bytes:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    name = _encode(f'"{escaped}"\n')
    match content:
        case None:
            return b"D " + name
        case Special("160000", str(sha)):
            return f"M 160000 {sha} ".encode() + name
        case Special(mode, text):
            return f"M {mode} inline ".encode() + name + _data(text)
        case _:
            return b"M 100644 inline " + name + _data(content)


def _data(content: str | bytes) -> bytes:
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%b\n" % (len(raw), raw)


def _email(login: str) -> str:
    return f"{login}@users.noreply.invalid"


def _decode(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
