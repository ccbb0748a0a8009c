"""A job's files, its settings and its diff, all from git.

GitHub's diff and file lists stop at a size, and `refs/pull/N/head` can lag. So the head is fetched
by its ID, and compared with its merge base here. Settings come from the tip of the base branch.
"""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from lemmabot.config import CONFIG_PATH, Config, load_config
from lemmabot.errors import LemmabotError
from lemmabot.git.mirror import Mirror
from lemmabot.git.process import GitFailed, Remote
from lemmabot.git.snapshot import Snapshot, scope_between
from lemmabot.github.api.client import Client
from lemmabot.github.hunks import commentable_lines
from lemmabot.github.jobs import CommitJob
from lemmabot.report import escape
from lemmabot.tree import FileSelection, Tree

_MAX_NOTICES = 5


@dataclass(frozen=True)
class Checkout:
    mirror: Mirror
    head_sha: str
    base_sha: str
    merge_base: str
    head: Snapshot
    scope: FileSelection
    config: Config

    @property
    def notices(self) -> list[str]:
        """Lines of Markdown about what the run left out."""
        notices = [
            f"The submodule {escape.code(path[:200])} was not fetched. {escape.text(reason[:300])}"
            for path, reason in self.head.unfetched.items()
        ][:_MAX_NOTICES]
        if CONFIG_PATH in self.scope.paths:
            notices.append(f"The change to `{CONFIG_PATH}` takes effect once it is merged.")
        return notices

    def mode(self, path: str) -> str | None:
        entry = self.head.entries.get(path)
        return entry.mode if entry else None

    async def hunks(self, path: str) -> list[range]:
        if path not in self.scope.paths:
            return []
        old_path = self.scope.renames.get(path)
        diff = await self.mirror.diff(self.merge_base, self.head_sha, path, old_path)
        return commentable_lines(diff)


async def check_out(mirrors: Path, client: Client, job: CommitJob, base_sha: str = "") -> Checkout:
    """Fetch and read a job's commits. The model stage gives the proofs stage's `base_sha`."""
    base = base_sha or job.base_ref
    try:
        return await _read(await _mirror(mirrors, client), job, base)
    except GitFailed:
        # git does not say reliably whether the token has expired or the mirror is damaged.
        client.forget_tokens()
        mirror = await _mirror(mirrors, client)
        await mirror.discard_if_damaged()
        return await _read(mirror, job, base)


async def _read(mirror: Mirror, job: CommitJob, base: str) -> Checkout:
    base_sha = await mirror.fetch(job.head_sha, base)
    merge_base, settings = await asyncio.gather(
        mirror.merge_base(base_sha, job.head_sha), mirror.read(base_sha, CONFIG_PATH)
    )
    try:
        config, complaint = load_config(Tree(mirror.folder, {CONFIG_PATH: settings}, ())), None
    except LemmabotError as error:
        config, complaint = Config(), LemmabotError(f"On the base branch, {error}")
    patterns = config.claims.patterns
    before, head = await asyncio.gather(
        mirror.snapshot(merge_base, patterns), mirror.snapshot(job.head_sha, patterns)
    )
    scope = await asyncio.to_thread(lambda: scope_between(before.tree(), head.tree()))
    scope = replace(scope, unread_submodules=head.unfetched_since(before))
    # Two changes that each leave a proof alone can still sway the solver together.
    scope = replace(scope, whole_files=job.number is None)
    # Invalid settings would block every pull request, so they are kept out, and can be mended.
    if CONFIG_PATH in scope.paths:
        load_config(scope.head)
    if complaint and scope.paths != (CONFIG_PATH,):
        raise complaint
    return Checkout(mirror, job.head_sha, base_sha, merge_base, head, scope, config)


async def _mirror(mirrors: Path, client: Client) -> Mirror:
    remote = Remote(f"{client.web_url}.git", await client.git_token())
    return Mirror(mirrors / f"{client.repository.id}.git", remote)
