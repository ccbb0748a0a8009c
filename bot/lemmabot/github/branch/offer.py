"""Hand over what was synthesized: on the side branch where that is possible, else as a patch.

A fork gets no branch, which would copy a stranger's commits into the repository, where its
workflows run with its secrets.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lemmabot.findings import TargetStatus
from lemmabot.github.api.client import Client, Refused
from lemmabot.github.branch.commits import Change, delete_branches, publish_branch
from lemmabot.github.checkout import Checkout
from lemmabot.github.pulls import PullRequest
from lemmabot.report import escape
from lemmabot.results import SynthesisResult

_FILE_MODES = ("100644", "100755")
_MAX_NAMES_IN_A_MESSAGE = 50


@dataclass(frozen=True)
class Offer:
    branch: str | None = None
    bodies_sha: str = ""
    """The commit that Apply moves the pull request to."""
    patch: str = ""
    notices: tuple[str, ...] = ()


async def make_offer(
    client: Client, pull: PullRequest, checkout: Checkout, result: SynthesisResult
) -> Offer:
    if not (result.verified_files or result.skeleton_files):
        if not (pull.fork or result.breakdowns):
            await delete_branches(client, pull)
        return Offer()
    if pull.fork:
        return await _as_patch(checkout, result)
    paths = {*result.verified_files, *result.skeleton_files}
    modes = {path: checkout.mode(path) or "" for path in paths}
    if foreign := sorted(path for path in paths if modes[path] not in _FILE_MODES):
        why = f"{escape.code(foreign[0][:200])} is a link, or lies in a submodule"
        return await _as_patch(checkout, result, f"There is no side branch: {why}.")
    head_tree = await checkout.mirror.tree_sha(checkout.head_sha)
    try:
        branch = await publish_branch(client, pull, head_tree, _changes(result, modes))
    except Refused as refusal:
        notice = f"GitHub refused the side branch: {escape.code(refusal.reason)}"
        return await _as_patch(checkout, result, notice)
    notices = tuple(
        f"`{name}` holds a person's commit and is left alone. The new work is on `{branch.name}`."
        for name in branch.left_alone[-1:]
    )
    return Offer(branch.name, branch.commits[0] if result.verified_files else "", notices=notices)


async def _as_patch(checkout: Checkout, result: SynthesisResult, *notices: str) -> Offer:
    files = result.verified_files
    ordinary = files and all(checkout.mode(path) in _FILE_MODES for path in files)
    patch = await checkout.mirror.patch(checkout.head_sha, files) if ordinary else ""
    return Offer(patch=patch, notices=notices)


def _changes(result: SynthesisResult, modes: Mapping[str, str]) -> list[Change]:
    kinds = (
        ("Add verified bodies", TargetStatus.VERIFIED, result.verified_files),
        # Skeletons would fail the team's own CI. The bodies may become the head, and must run it.
        (
            "Add skeletons, which are not proved [skip ci]",
            TargetStatus.SKELETON,
            result.skeleton_files,
        ),
    )
    changes = []
    for subject, status, files in kinds:
        names = [operation.name for operation in result.operations if operation.status is status]
        # GitHub reads mentions and issue numbers in commit messages, even inside backticks.
        listed = [re.sub(r"[^\w.'?]", "_", name[:200]) for name in names[:_MAX_NAMES_IN_A_MESSAGE]]
        if files:
            changes.append(Change(f"{subject}\n\n{', '.join(listed)}", files, modes))
    return changes
