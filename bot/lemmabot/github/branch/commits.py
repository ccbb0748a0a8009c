"""The side branch: a commit of verified bodies, then one of skeletons, on top of the head.

Commits are made through the API, so that GitHub signs them. Each carries a seal of its tree and
parent, which any amendment breaks. Only a branch that ends in an intact seal is moved or deleted,
and only by compare-and-swap: a person's commit is never lost, even one pushed a moment ago.
"""

import base64
import contextlib
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from lemmabot.findings import stable_id
from lemmabot.github.api.client import Client, Refused
from lemmabot.github.api.webhooks import Json
from lemmabot.github.pulls import PullRequest

_NO_COMMIT = "0" * 40
_UPDATE_REFS = """
mutation($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }
"""


@dataclass(frozen=True)
class Change:
    """One commit's worth of whole files."""

    message: str
    files: Mapping[str, bytes]
    modes: Mapping[str, str]


@dataclass(frozen=True)
class SideBranch:
    name: str
    commits: tuple[str, ...]
    """One for each change, in order."""
    left_alone: tuple[str, ...]
    """Earlier side branches that a person has committed to."""


async def publish_branch(
    client: Client, pull: PullRequest, head_tree: str, changes: Sequence[Change]
) -> SideBranch:
    """Put the changes on a side branch, one commit each. Raises Refused if GitHub will not."""
    trees = [head_tree]
    for change in changes:
        trees.append(await _create_tree(client, trees[-1], change))
    branches = await _side_branches(client, pull)
    commits: tuple[str, ...] = ()
    left_alone: list[str] = []
    for name in map(_name, itertools.repeat(pull.number), itertools.count(1)):
        tip = await _read_commit(client, branches[name]) if name in branches else None
        if tip is None or _is_sealed(tip):
            if tip and (same := await _same_commits(client, tip, pull.head_sha, trees[1:])):
                return SideBranch(name, same, tuple(left_alone))
            commits = commits or await _create_commits(client, pull.head_sha, changes, trees[1:])
            now = await _move(client, pull, name, branches.get(name), commits[-1])
            # If it was deleted meanwhile, it is created again.
            if (now or await _move(client, pull, name, None, commits[-1])) == commits[-1]:
                return SideBranch(name, commits, tuple(left_alone))
        left_alone.append(name)
    raise AssertionError("there is always another name")


async def delete_branches(client: Client, pull: PullRequest) -> None:
    """Delete the side branches that are still ours."""
    for name, sha in (await _side_branches(client, pull)).items():
        if _is_sealed(await _read_commit(client, sha)):
            with contextlib.suppress(Refused):  # a rule may protect it, and it does no harm
                await _move(client, pull, name, sha, _NO_COMMIT)


async def fast_forward(client: Client, pull: PullRequest, sha: str) -> bool:
    """Move the pull request's own branch on from its head. Return False if that has moved.

    A plain fast-forward would also pass after a force push to an ancestor, and undo it.
    """
    return await _move(client, pull, pull.head_ref, pull.head_sha, sha, force=False) == sha


def _name(number: int, attempt: int) -> str:
    return f"lemmabot/pr-{number}" if attempt == 1 else f"lemmabot/pr-{number}-{attempt}"


async def _branches(client: Client, prefix: str) -> dict[str, str]:
    """Return the tip of each branch whose name starts with `prefix`."""
    refs = await client.get(f"/git/matching-refs/heads/{quote(prefix)}")
    return {ref["ref"].removeprefix("refs/heads/"): ref["object"]["sha"] for ref in refs}


async def _side_branches(client: Client, pull: PullRequest) -> dict[str, str]:
    first = _name(pull.number, 1)
    tips = await _branches(client, first)
    return {name: sha for name, sha in tips.items() if re.fullmatch(rf"{first}(-\d+)?", name)}


async def _read_commit(client: Client, sha: str) -> Json:
    commit: Json = await client.get(f"/git/commits/{sha}")
    return commit


def _seal(tree: str, parents: Sequence[str]) -> str:
    return f"Lemmabot-Seal: {stable_id(tree, *parents)}"


def _is_sealed(commit: Json) -> bool:
    parents = [parent["sha"] for parent in commit["parents"]]
    return bool(commit["message"].rstrip().endswith(_seal(commit["tree"]["sha"], parents)))


async def _same_commits(
    client: Client, tip: Json, head_sha: str, trees: Sequence[str]
) -> tuple[str, ...]:
    """The commits from the head to `tip`, if they have exactly these trees."""
    *earlier, last = trees
    parent = tip["parents"][0]["sha"]
    if tip["tree"]["sha"] != last or bool(earlier) == (parent == head_sha):
        return ()
    if not earlier:
        return (tip["sha"],)
    below = await _same_commits(client, await _read_commit(client, parent), head_sha, earlier)
    return (*below, tip["sha"]) if below else ()


async def _create_tree(client: Client, base_tree: str, change: Change) -> str:
    entries = [
        {"path": path, "mode": change.modes[path], "type": "blob", **await _blob(client, content)}
        for path, content in change.files.items()
    ]
    tree = await client.write("POST", "/git/trees", {"base_tree": base_tree, "tree": entries})
    return str(tree["sha"])


async def _blob(client: Client, content: bytes) -> Json:
    """Return a tree entry's content. Plain text goes inline, which saves a request."""
    with contextlib.suppress(UnicodeDecodeError):
        text = content.decode()
        if not re.search("[\0\r\N{ZERO WIDTH NO-BREAK SPACE}]", text):
            return {"content": text}
    encoded = {"content": base64.b64encode(content).decode(), "encoding": "base64"}
    return {"sha": (await client.write("POST", "/git/blobs", encoded))["sha"]}


async def _create_commits(
    client: Client, head_sha: str, changes: Sequence[Change], trees: Sequence[str]
) -> tuple[str, ...]:
    shas = [head_sha]
    for change, tree in zip(changes, trees, strict=True):
        parents = shas[-1:]
        message = f"{change.message}\n\n{_seal(tree, parents)}"
        # GitHub signs a commit only if no author or committer is given.
        commit = {"message": message, "tree": tree, "parents": parents}
        shas.append((await client.write("POST", "/git/commits", commit))["sha"])
    return tuple(shas[1:])


async def _move(
    client: Client, pull: PullRequest, name: str, before: str | None, after: str, force: bool = True
) -> str | None:
    """Move a branch if it is still at `before`, or create it. Return where it is now, if anywhere.

    Raises Refused if GitHub will not move it, although nobody else has.
    """
    ref = f"refs/heads/{name}"
    try:
        if before is None:
            await client.write("POST", "/git/refs", {"ref": ref, "sha": after})
        else:
            update = {"name": ref, "beforeOid": before, "afterOid": after, "force": force}
            swap = {"repositoryId": pull.repository_node, "refUpdates": [update]}
            await client.graphql(_UPDATE_REFS, {"input": swap})
    except Refused:
        # The wording of a refusal changes, so the branch itself is asked what happened.
        now = (await _branches(client, name)).get(name)
        if now == before:
            raise
        return now
    return after
