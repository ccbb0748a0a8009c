"""What people do on GitHub that the demo's story has no use for."""

import re
import tempfile
import time
from functools import partial
from pathlib import Path

from lemmabot.demo.github import payloads, people
from lemmabot.demo.github.gitstore import NO_COMMIT, Entry, Files, Special, Store
from lemmabot.demo.github.records import (
    AUTHOR,
    MAINTAINER,
    CheckRun,
    Comment,
    Pull,
    Repo,
    ReviewThread,
)
from lemmabot.demo.github.world import World

executable, symlink, submodule = (partial(Special, mode) for mode in ("100755", "120000", "160000"))


class Repository(people.Repository):
    @property
    def clone_url(self) -> str:
        return f"{self.record.url}.git"

    def grant(self, login: str, role: str, association: str) -> None:
        self.record.roles[login] = role
        self.record.associations[login] = association

    def lag_pull_refs(self) -> None:
        """From now on, refs/pull/N/head is neither created nor moved."""
        self._world.lagging.add(self.record)

    def open_pull_request(
        self, files, *, by=AUTHOR, title="Change", base="main", branch=None, draft=False, fork=False
    ) -> "PullRequest":
        """Open a pull request that writes these files. With none, `branch` must exist already."""
        with self._world.lock:
            number = len(self.record.pulls) + 1
            branch = branch or f"change-{number}"
            home = self._fork_of(by) if fork else self.record
            if files is None:
                head = self.branches[branch]
            else:
                head = self._store.commit_files(self.branches[base], files, by, title)
            pull = Pull(self.record, number, by, home, branch, head, base, draft)
            self._world.open_pull(pull)
            return PullRequest(self._world, self, pull)

    def _fork_of(self, login: str) -> Repo:
        name = f"{login}/{self.full_name.split('/')[1]}"
        if name not in self._world.repositories:
            # As on GitHub, a repository and its forks keep their objects in one place.
            objects = self._world.add_repository(name, self.record.private).store.folder / "objects"
            objects.rmdir()
            objects.symlink_to(self._store.folder / "objects")
        return self._world.repositories[name]

    def create_branch(self, name: str, at: str = "main", by: str = MAINTAINER) -> None:
        with self._world.lock:
            self._world.move_ref(self.record, f"refs/heads/{name}", self._store.resolve(at), by)

    def comment_on_an_issue(self, body: str) -> None:
        """Comment on an issue that is no pull request. The stand-in keeps no record of either."""
        created = payloads.timestamp(time.time())
        comment = {"id": 1, "body": body, "user": payloads.user(MAINTAINER), "created_at": created}
        payload = {"action": "created", "issue": {"number": 1000}, "comment": comment}
        with self._world.lock:
            self._world.notify(self.record, "issue_comment", payload, MAINTAINER)

    def rerun(self, check: CheckRun) -> None:
        with self._world.lock:
            self._world.notify_check(self.record, check, "rerequested", MAINTAINER)

    def mode(self, ref: str, path: str) -> str | None:
        entry = entries_of(self._store, self._store.resolve(ref), path).get(path)
        return entry.mode if entry else None

    def read(self, ref: str, path: str) -> bytes | None:
        entry = entries_of(self._store, self._store.resolve(ref), path).get(path)
        return _blob(self._store, entry.sha) if entry else None


class PullRequest(people.PullRequest):
    def edit(self, comment: Comment, body: str) -> None:
        with self._world.lock:
            self._world.edit_comment(self.record, comment, body)

    def delete(self, comment: Comment) -> None:
        with self._world.lock:
            self.comments.remove(comment)
            self._world.notify_comment(self.record, comment, "deleted")

    def force_push(self, files: Files) -> str:
        """Replace the branch with one commit on the tip of the base."""
        with self._world.lock:
            author = self.record.author
            return self._move_head(self._store.commit_files(self._base_tip, files, author, "Redo"))

    def rebase(self) -> str:
        """Replace the branch with one commit that makes the same changes to the tip of the base."""
        with self._world.lock:
            tree = merged_tree(self._store, self._base_tip, self.head_sha)
            author = self.record.author
            sha = self._store.commit_tree(tree, [self._base_tip], author, "Rebase")
            return self._move_head(sha)

    @property
    def _base_tip(self) -> str:
        return self._store.resolve(self.record.base)

    def _merge_commit(self, onto: str, by: str) -> str:
        parents = [onto, self.head_sha]
        tree = merged_tree(self._store, *parents)
        return self._store.commit_tree(tree, parents, by, f"Merge pull request {self.number}")

    def close(self, by: str = MAINTAINER) -> None:
        with self._world.lock:
            self._world.close(self.record, by)

    def reopen(self, by: str = MAINTAINER) -> None:
        with self._world.lock:
            self.record.state = "open"
            self._world.notify_pull(self.record, "reopened", by)

    def merge(self, by: str = MAINTAINER) -> None:
        with self._world.lock:
            merged = self._merge_commit(self._base_tip, by)
            self.repo.create_branch(self.record.base, at=merged, by=by)
            self._world.close(self.record, by)

    def ready_for_review(self) -> None:
        with self._world.lock:
            self.record.draft = False
            self._world.notify_pull(self.record, "ready_for_review", self.record.author)

    def change_base(self, branch: str, by: str = MAINTAINER) -> None:
        with self._world.lock:
            pull = self.record
            before = {"ref": {"from": pull.base}}
            pull.base = branch
            self._world.notify_pull(pull, "edited", by, changes={"base": before})

    def delete_fork(self) -> None:
        """Leave the pull request open with no head repository."""
        with self._world.lock:
            fork = self.record.head_repo
            if fork in (None, self.record.repo):
                raise LookupError("This pull request has no fork.")
            del self._world.repositories[fork.full_name]
            self.record.head_repo = None

    def rerun_all(self, by: str = MAINTAINER) -> None:
        with self._world.lock:
            self._world.notify_suites(self.record.repo, self.head_sha, "rerequested", by)

    def resolve(self, thread: ReviewThread, by: str = MAINTAINER) -> None:
        thread.resolved_by = by

    def reply(self, thread: ReviewThread, body: str, by: str = MAINTAINER) -> Comment:
        with self._world.lock:
            comment = Comment(by, body)
            thread.comments.append(comment)
            payload = {
                "action": "created",
                "comment": payloads.comment(self.record, comment),
                "pull_request": payloads.pull(self.record),
            }
            self._world.notify(self.record.repo, "pull_request_review_comment", payload, by)
            return comment

    def enqueue(self, by: str = MAINTAINER) -> "MergeGroup":
        """Add it to the merge queue, which asks for checks on a merge with all that is ahead."""
        with self._world.lock:
            queue = self._world.merge_queues[self.record.repo, self.record.base]
            ahead = queue[-1] if queue else self._base_tip
            group = MergeGroup(self._world, self, ahead, self._merge_commit(ahead, by))
            queue.append(group.head_sha)
            self._store.set_ref(group.head_ref, group.head_sha)
            group.announce("checks_requested")
            return group

    def read(self, path: str) -> bytes | None:
        return self.repo.read(self.head_sha, path)


class MergeGroup:
    def __init__(self, world: World, pull: PullRequest, base_sha: str, head_sha: str) -> None:
        self._world = world
        self._pull = pull
        self.base_sha = base_sha
        self.head_sha = head_sha
        queue = f"refs/heads/gh-readonly-queue/{pull.record.base}"
        self.head_ref = f"{queue}/pr-{pull.number}-{base_sha}"

    def announce(self, action: str, **extra: str) -> None:
        group = {
            "head_sha": self.head_sha,
            "head_ref": self.head_ref,
            "base_sha": self.base_sha,
            "base_ref": f"refs/heads/{self._pull.record.base}",
        }
        payload = {"action": action, "merge_group": group, **extra}
        self._world.notify(self._pull.record.repo, "merge_group", payload, MAINTAINER)

    def destroy(self, reason: str = "dequeued") -> None:
        with self._world.lock:
            pull = self._pull.record
            self._world.merge_queues[pull.repo, pull.base].remove(self.head_sha)
            pull.repo.store.set_ref(self.head_ref, None)
            self.announce("destroyed", reason=reason)

    @property
    def checks(self) -> list[CheckRun]:
        return self._pull.repo.checks(self.head_sha)

    def check(self, name: str) -> CheckRun:
        return self._pull.repo.check(self.head_sha, name)


def entries_of(store: Store, tree: str, *paths: str) -> dict[str, Entry]:
    listing = store.git("ls-tree", "-rz", tree, "--", *paths).decode(errors="surrogateescape")
    return {row[2]: Entry(*row) for row in re.findall(r"(\d+) \w+ (\w+)\t([^\0]+)\0", listing)}


def _blob(store: Store, sha: str) -> bytes:
    return b"" if sha == NO_COMMIT else store.git("cat-file", "blob", sha)


def merged_tree(store: Store, ours: str, theirs: str) -> str:
    """`ours` with the files that `theirs` changed; lines are merged where both changed one."""
    fork_point = store.merge_base(ours, theirs)
    our_blobs = {change.path: change.new_blob for change in store.changes(fork_point, ours)}
    modes = {path: entry.mode for path, entry in entries_of(store, theirs).items()}
    entries = []
    for change in store.changes(fork_point, theirs):
        blob = change.new_blob
        if our_blobs.get(change.path, blob) != blob:
            blob = _merge_blobs(store, our_blobs[change.path], change.old_blob, blob)
        if change.old_path != change.path:
            entries.append(Entry("0", NO_COMMIT, change.old_path))
        entries.append(Entry(modes.get(change.path, "0"), blob, change.path))
    return store.write_tree(ours, entries)


def _merge_blobs(store: Store, ours: str, base: str, theirs: str) -> str:
    with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        paths = [Path(scratch, name) for name in ("ours", "base", "theirs")]
        for path, blob in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(_blob(store, blob))
        return store.write_blob(store.git("merge-file", "--stdout", *map(str, paths)))
