"""Results stored by the hash of everything that went into them.

An entry that is missing, damaged or in another format is a miss: it can always be computed again.
"""

import asyncio
import contextlib
import functools
import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from lemmabot.errors import LemmabotError

FORMAT_VERSION = 1
_Value = TypeVar("_Value")


class Cache(Protocol):
    """Holds JSON values for one repository. `kind` is a short word such as "dafny-run"."""

    async def get(self, kind: str, key: str) -> Any | None: ...

    async def put(self, kind: str, key: str, value: Any) -> None: ...


def content_key(*parts: object) -> str:
    """Hash JSON-like values. Different lists of parts never give the same input to the hash."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


async def remember(cache: Cache, kind: str, key: str, value: object) -> None:
    """Store a dataclass or a pydantic model."""
    await cache.put(kind, key, _adapter(type(value)).dump_python(value, mode="json"))


async def recall(cache: Cache, kind: str, key: str, shape: type[_Value]) -> _Value | None:
    """Return what `remember` stored, or None if nothing of that shape is there."""
    try:
        stored = await cache.get(kind, key)
        return cast(_Value, _adapter(shape).validate_python(stored)) if stored else None
    except ValidationError:
        return None


_adapter: Callable[[type], TypeAdapter[Any]] = functools.cache(TypeAdapter)


class MemoryCache:
    def __init__(self) -> None:
        self._entries: dict[tuple[str, str], str] = {}

    async def get(self, kind: str, key: str) -> Any | None:
        return json.loads(self._entries.get((kind, key), "null"))

    async def put(self, kind: str, key: str, value: Any) -> None:
        self._entries[kind, key] = json.dumps(value)


@dataclass(frozen=True)
class FolderCache:
    """One file an entry, replaced atomically, so that processes can share the folder."""

    folder: Path

    async def get(self, kind: str, key: str) -> Any | None:
        return await asyncio.to_thread(self._read, self._path(kind, key))

    async def put(self, kind: str, key: str, value: Any) -> None:
        await asyncio.to_thread(self._write, self._path(kind, key), value)

    def _path(self, kind: str, key: str) -> Path:
        return self.folder / kind / f"{content_key(key)}.json"

    def _read(self, path: Path) -> Any | None:
        try:
            entry = json.loads(path.read_bytes())
            version, value = int(entry["format"]), entry["value"]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        if version > FORMAT_VERSION:
            raise LemmabotError(
                f"The cache in {self.folder} has format {version}, and this lemmabot reads format "
                f"{FORMAT_VERSION}. Upgrade lemmabot, or set LEMMABOT_CACHE_DIR to another folder."
            )
        with contextlib.suppress(OSError):
            path.touch()  # entries are removed by the time of their last use
        return value

    def _write(self, path: Path, value: Any) -> None:
        # A full or read-only disk costs time on the next run, and must not cost this result.
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps({"format": FORMAT_VERSION, "value": value}))


def write_atomically(path: Path, text: str) -> None:
    """Replace a file so that no reader sees half of it, and a failure leaves nothing behind."""
    handle, draft = tempfile.mkstemp(dir=path.parent, suffix=".draft")
    try:
        with open(handle, "w", encoding="utf-8") as file:
            file.write(text)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
        raise
