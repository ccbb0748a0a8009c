"""List a commit's files and read their bytes."""

from collections.abc import Iterable
from dataclasses import dataclass

from lemmabot.git.process import Git, GitFailed, split_names

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"


@dataclass(frozen=True)
class TreeEntry:
    mode: str
    sha: str
    size: int


async def list_files(git: Git, commit: str, *paths: str) -> dict[str, TreeEntry]:
    """Return a commit's files, links and submodules: those at `paths`, or else all."""
    output = await git("ls-tree", "-r", "-z", "-l", "--full-tree", commit, "--", *paths)
    entries: dict[str, TreeEntry] = {}
    for record in split_names(output):
        details, _, path = record.partition("\t")
        mode, _, sha, size = details.split()
        entries[path] = TreeEntry(mode, sha, int(size) if size.isdigit() else 0)
    return entries


async def read_blobs(git: Git, shas: Iterable[str]) -> dict[str, bytes]:
    wanted = list(dict.fromkeys(shas))
    if not wanted:
        return {}
    output = await git("cat-file", "--batch", stdin="".join(f"{sha}\n" for sha in wanted).encode())
    blobs: dict[str, bytes] = {}
    at = 0
    for sha in wanted:
        start = output.index(b"\n", at) + 1
        size = output[at:start].split()[-1]
        if not size.isdigit():
            raise GitFailed(f"git lacks the object {sha}. Fetch the repository in full.")
        blobs[sha] = output[start : start + int(size)]
        at = start + int(size) + 1
    return blobs
