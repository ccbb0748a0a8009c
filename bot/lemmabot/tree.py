"""A repository's files at one moment, and the difference between two such moments.

A tree is a folder plus files laid over it in memory, or those files alone. Nothing in the engine
writes to the folder.
Paths are relative to the root, with forward slashes.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lemmabot.errors import LemmabotError

MAX_FILE_BYTES = 4 * 1024 * 1024
SUBMODULE_LIST = ".gitmodules"
LEMMASCRIPT_LIST = "LemmaScript-files.txt"


class UnreadableFile(LemmabotError):
    """A file exists, but is too large, unreadable, or outside the checkout."""

    identity = ""
    """Tells one version of the file from another, where that is known."""

    @classmethod
    def outside(cls, path: str) -> "UnreadableFile":
        return cls(
            f"{path} leads outside the checkout. Move its target into the repository, "
            "or add it as a submodule."
        )


class FileTooLarge(UnreadableFile):
    def __init__(self, path: str, identity: str = "", start: bytes | None = None) -> None:
        """`start` is its first part, where its includes stand, if that was read."""
        super().__init__(
            f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. "
            "Split it, or exclude it in .github/lemmabot.toml."
        )
        self.identity, self.start = identity, start


Content = bytes | UnreadableFile | None


@dataclass(frozen=True, eq=False)
class Tree:
    root: Path
    overlay: Mapping[str, Content] = field(default_factory=dict)
    """Replaces files on disk. None hides one."""
    listing: tuple[str, ...] | None = None
    """The files on disk, where git has already listed them."""
    on_disk: bool = True
    """False for a commit that was read into the overlay: the disk is then never looked at."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file."""
        content = self.overlay[path] if path in self.overlay else self._read_from_disk(path)
        if isinstance(content, UnreadableFile):
            raise content.with_traceback(None)
        if content is not None and len(content) > MAX_FILE_BYTES:
            raise FileTooLarge(path, start=content[:MAX_FILE_BYTES])
        return content

    def with_files(self, files: Mapping[str, Content]) -> "Tree":
        return replace(self, overlay={**self.overlay, **files})

    def frozen(self, paths: Iterable[str]) -> "Tree":
        """The same tree, with these files read now, whatever happens to them later."""
        files: dict[str, bytes | None] = {}
        for path in paths:
            with suppress(UnreadableFile):  # whoever needs the file is told why
                files[path] = self.read(path)
        return self.with_files(files)

    @cached_property
    def paths(self) -> tuple[str, ...]:
        on_disk = self._walk() if self.listing is None else self.listing
        laid_over = (path for path, content in self.overlay.items() if content is not None)
        return tuple(sorted({*(p for p in on_disk if p not in self.overlay), *laid_over}))

    @cached_property
    def _real_root(self) -> str:
        return os.path.join(os.path.realpath(self.root), "")

    def _read_from_disk(self, path: str) -> bytes | None:
        if path.startswith(("/", "../")):
            raise UnreadableFile.outside(path)
        if "\0" in path or not self.on_disk:
            return None
        real = os.path.realpath(os.path.join(self._real_root, path))
        if not os.path.join(real, "").startswith(self._real_root):
            raise UnreadableFile.outside(path)
        if not os.path.isfile(real):
            return None
        try:
            with open(real, "rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES) + 1)
        except OSError as error:
            raise UnreadableFile(
                f"{path} cannot be read: {error.strerror}. Check its permissions."
            ) from error

    def _walk(self) -> list[str]:
        found: list[str] = []
        for folder, subfolders, names in os.walk(self.root):
            subfolders[:] = [name for name in subfolders if name not in (".git", ".venv")]
            prefix = Path(folder).relative_to(self.root)
            # Editors mark an open file with a link that leads nowhere.
            present = (name for name in names if os.path.exists(os.path.join(folder, name)))
            found.extend((prefix / name).as_posix() for name in present)
        return found


@dataclass(frozen=True)
class FileSelection:
    """What a run is about: some files of a tree, and what the tree was before, if that is known."""

    head: Tree
    paths: tuple[str, ...]
    """Dafny, TOML and requirement files, named or changed. Deleted ones count, and old names."""
    base: Tree | None = None
    """Without a base there is no debt and no earlier contract: everything is new."""
    renames: Mapping[str, str] = field(default_factory=dict)
    """From a file's path in the head to its path in the base."""
    unasked: frozenset[str] = frozenset()
    """Dafny files to leave alone even if the change affects them, as other paths were named."""
    unread_submodules: Mapping[str, str] = field(default_factory=dict)
    """Those that changed, may hold Dafny that is in use, and could not be read; with the reason."""
    whole_files: bool = False
    """Verify the affected files whole, even after an edit to comments or to one lemma's body."""
    targets: tuple[str, ...] = ()
    """Judge only the declarations of these names, changed or not, and excuse nothing in them."""

    @property
    def dafny_paths(self) -> tuple[str, ...]:
        return tuple(path for path in self.paths if is_dafny(path))

    def base_path(self, path: str) -> str:
        return self.renames.get(path, path)


def is_dafny(path: str) -> bool:
    return path.lower().endswith(".dfy")


def is_compiled_library(path: str) -> bool:
    return path.lower().endswith(".doo")
