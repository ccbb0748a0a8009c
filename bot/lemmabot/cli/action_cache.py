"""Carry the default branch's cache to the Action's other runs, so that none can plant a verdict.

GitHub lets a pull request save a cache entry under any key, and restores that one before the
default branch's. So the cache is one archive whose key ends in its SHA-256. GitHub's API says which
key the default branch saved, and an archive with another digest is thrown away.
"""

import hashlib
import re
import tarfile
from pathlib import Path

from lemmabot.errors import LemmabotError

KEY_PREFIX = "lemmabot-v1-"
MAX_BYTES = 500 * 2**20
"""Past this size, the entries that were used longest ago are left out."""


def trusted_key(api_url: str, repository: str, token: str, default_branch: str) -> str:
    """Return the newest key that the default branch saved, or "" if it has saved none."""
    import httpx  # slow to import

    ref = f"refs/heads/{default_branch}"
    try:
        reply = httpx.get(
            f"{api_url}/repos/{repository}/actions/caches",
            params={"ref": ref, "key": KEY_PREFIX, "sort": "created_at", "direction": "desc"},
            headers={"Authorization": f"Bearer {token}"},
            timeout=20,
        )
        entries = reply.raise_for_status().json()["actions_caches"]
        keys = [entry["key"] for entry in entries if entry["ref"] == ref]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError):
        raise LemmabotError(
            "GitHub did not list the caches, so this run starts without one. "
            "Give the job the permission `actions: read`."
        ) from None
    return next((key for key in keys if re.fullmatch(f"{KEY_PREFIX}[0-9a-f]{{64}}", key)), "")


def unpack(archive: Path, key: str, folder: Path) -> None:
    """Fill `folder` from the archive, if that is the one which `key` names."""
    if archive.is_file() and _key_of(archive) == key:
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")


def pack(folder: Path, archive: Path) -> str:
    """Write the archive, and return the key to save it under."""
    files = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
    size = 0
    archive.unlink(missing_ok=True)
    with tarfile.open(archive, "w") as packed:
        for path in sorted(files, key=lambda path: -files[path].st_mtime):
            if (size := size + files[path].st_size) <= MAX_BYTES:
                packed.add(path, path.relative_to(folder))
    return _key_of(archive)


def _key_of(archive: Path) -> str:
    with archive.open("rb") as file:
        return KEY_PREFIX + hashlib.file_digest(file, "sha256").hexdigest()
