"""What a person does on GitHub. Each action sends the webhooks that GitHub would send for it."""

from lemmabot.demo.github import payloads, records
from lemmabot.demo.github.gitstore import Commit, Files
from lemmabot.demo.github.records import Comment, Pull, Repo, Review
from lemmabot.demo.github.views import AUTHOR, MAINTAINER, Check, Report, Thread, is_report
from lemmabot.demo.github.world import World

HEADS = "refs/heads/"


class Repository:
    """Wherever a method takes a `ref`, that is a branch's name or a commit."""

    def __init__(self, world: World, record: Repo) -> None:
        self._world = world
        self._store = record.store
        self.record = record
        self.id = record.id
        self.full_name = record.full_name
        self.clone_url = f"{record.url}.git"

    def grant(self, login: str, role: str, association: str = "COLLABORATOR") -> None:
        self.record.roles[login] = role
        self.record.associations[login] = association

    @property
    def lag_pull_refs(self) -> bool:
        """While set, refs/pull/N/head is neither created nor moved."""
        return self.record.lag_pull_refs

    @lag_pull_refs.setter
    def lag_pull_refs(self, lag: bool) -> None:
        self.record.lag_pull_refs = lag

    def commit(
        self, files: Files, branch: str = "main", by: str = MAINTAINER, message: str = "Edit files"
    ) -> str:
        with self._world.lock:
            sha = self._store.commit_files(self.branches.get(branch), files, by, message)
            self._world.move_ref(self.record, f"refs/heads/{branch}", sha, by)
            return sha

    def create_branch(self, name: str, at: str = "main", by: str = MAINTAINER) -> None:
        with self._world.lock:
            self._world.move_ref(self.record, f"refs/heads/{name}", self._store.resolve(at), by)

    def delete_branch(self, name: str, by: str = MAINTAINER) -> None:
        with self._world.lock:
            self._world.move_ref(self.record, f"refs/heads/{name}", None, by)

    def open_issue(self, title: str = "A question", by: str = AUTHOR) -> "Issue":
        with self._world.lock:
            issue = records.Issue(self.record, len(self.record.issues) + 1, title, by)
            self.record.issues[issue.number] = issue
            return Issue(self._world, issue)

    def open_pull_request(
        self,
        files: Files | None,
        *,
        by: str = AUTHOR,
        title: str = "Propose a change",
        base: str = "main",
        branch: str | None = None,
        draft: bool = False,
        fork: bool = False,
    ) -> "PullRequest":
        """With no files, `branch` must exist already."""
        with self._world.lock:
            number = len(self.record.issues) + 1
            branch = branch or f"change-{number}"
            home = self._fork_of(by) if fork else self.record
            base_sha = self.branches[base]
            if files is None:
                head = self.branches[branch]
            else:
                head = self._store.commit_files(base_sha, files, by, title)
            self._world.move_ref(home, f"refs/heads/{branch}", head, by)
            pull = Pull(self.record, number, title, by, home, branch, head, base, base_sha, draft)
            self.record.issues[number] = pull
            self._world.set_head(pull, head)
            self._world.notify_pull(pull, "opened", by)
            return PullRequest(self._world, pull)

    def _fork_of(self, login: str) -> Repo:
        name = f"{login}/{self.full_name.split('/')[1]}"
        known = self._world.repositories.get(name)
        return known or self._world.add_repository(name, self.record.private, self.record)

    @property
    def branches(self) -> dict[str, str]:
        with self._world.lock:
            refs = self._store.refs.items()
            return {ref.removeprefix(HEADS): sha for ref, sha in refs if ref.startswith(HEADS)}

    def read(self, ref: str, path: str) -> bytes | None:
        entry = self._store.entry(self._store.resolve(ref), path)
        return self._store.blob(entry.sha) if entry else None

    def mode(self, ref: str, path: str) -> str | None:
        entry = self._store.entry(self._store.resolve(ref), path)
        return entry.mode if entry else None

    def log(self, ref: str, since: str = "main") -> list[Commit]:
        """Oldest first."""
        return self._store.commits(f"{self._store.resolve(since)}..{self._store.resolve(ref)}")

    def diff(self, old: str, new: str) -> str:
        return self._store.diff(self._store.resolve(old), self._store.resolve(new))

    def checks(self, ref: str) -> list[Check]:
        """Every run on the commit, oldest first."""
        sha = self._store.resolve(ref)
        runs = [run for run in self.record.check_runs if run.head_sha == sha]
        return [Check(self._world, self.record, run) for run in runs]

    def check(self, ref: str, name: str) -> Check:
        """The newest run whose name ends with `name`, which is the one that GitHub counts."""
        for check in reversed(self.checks(ref)):
            if check.name.endswith(name):
                return check
        raise LookupError(f"{ref} has no check named {name!r}.")


class Issue:
    def __init__(self, world: World, record: records.Issue) -> None:
        self._world = world
        self._issue = record
        self.repo = Repository(world, record.repo)
        self.number = record.number

    def comment(self, body: str, by: str = MAINTAINER) -> Comment:
        with self._world.lock:
            return self._world.add_comment(self._issue, by, body)

    def edit(self, comment: Comment, body: str) -> None:
        with self._world.lock:
            self._world.edit_comment(self._issue, comment, body)

    def delete(self, comment: Comment) -> None:
        with self._world.lock:
            self._world.delete_comment(self._issue, comment)

    @property
    def comments(self) -> list[Comment]:
        return list(self._issue.comments)

    @property
    def bot_comments(self) -> list[Comment]:
        logins = {app.login for app in self._world.apps}
        return [comment for comment in self.comments if comment.author in logins]


class PullRequest(Issue):
    def __init__(self, world: World, record: Pull) -> None:
        super().__init__(world, record)
        self._store = record.repo.store
        self.record = record
        self.branch = record.branch

    def push(self, files: Files, by: str | None = None, message: str = "Revise") -> str:
        return self._commit_on(self.head_sha, files, by or self.record.author, message)

    def force_push(self, files: Files, by: str | None = None, message: str = "Start again") -> str:
        """Replace the branch with one commit on the tip of the base."""
        return self._commit_on(self._base_tip, files, by or self.record.author, message)

    def rebase(self) -> str:
        """Replace the branch with one commit that makes the same changes to the tip of the base."""
        with self._world.lock:
            tree = self._store.merged_tree(self._base_tip, self.head_sha)
            author = self.record.author
            sha = self._store.commit_tree(tree, [self._base_tip], author, "Rebase", signed=False)
            return self._move_head(sha, author)

    def _commit_on(self, parent: str, files: Files, author: str, message: str) -> str:
        with self._world.lock:
            return self._move_head(self._store.commit_files(parent, files, author, message), author)

    def _move_head(self, sha: str, sender: str) -> str:
        if self.record.head_repo is None:
            raise LookupError("The fork has been deleted.")
        self._world.move_ref(self.record.head_repo, f"refs/heads/{self.branch}", sha, sender)
        return sha

    @property
    def _base_tip(self) -> str:
        return self._store.resolve(self.record.base)

    def _merge_commit(self, onto: str, by: str) -> str:
        parents = [onto, self.head_sha]
        tree = self._store.merged_tree(*parents)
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
            self.record.base_sha, self.record.merged = self._base_tip, True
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
            before = {"ref": {"from": pull.base}, "sha": {"from": pull.base_sha}}
            pull.base, pull.base_sha = branch, self.repo.branches[branch]
            self._world.notify_pull(pull, "edited", by, changes={"base": before})

    def delete_fork(self) -> None:
        """Leave the pull request open with no head repository."""
        with self._world.lock:
            fork = self.record.head_repo
            if fork is None or fork.parent is None:
                raise LookupError("This pull request has no fork.")
            del self._world.repositories[fork.full_name]
            self.record.head_repo = None

    def rerun_all(self, by: str = MAINTAINER) -> None:
        with self._world.lock:
            self._world.notify_suites(self.record.repo, self.head_sha, "rerequested", by)

    def resolve(self, thread: Thread, by: str = MAINTAINER) -> None:
        thread.record.resolved_by = by

    def reply(self, thread: Thread, body: str, by: str = MAINTAINER) -> Comment:
        with self._world.lock:
            comment = Comment(by, body, created_at=self._world.now())
            thread.record.comments.append(comment)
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
            queue = self.record.repo.merge_queues.setdefault(self.record.base, [])
            ahead = queue[-1] if queue else self._base_tip
            group = MergeGroup(self._world, self, ahead, self._merge_commit(ahead, by))
            queue.append(group.head_sha)
            self._store.set_ref(group.head_ref, group.head_sha)
            group.announce("checks_requested")
            return group

    @property
    def head_sha(self) -> str:
        return self.record.head_sha

    @property
    def commits(self) -> list[Commit]:
        return self.repo.log(self.head_sha, since=self.record.fork_point())

    def read(self, path: str) -> bytes | None:
        return self.repo.read(self.head_sha, path)

    @property
    def checks(self) -> list[Check]:
        return self.repo.checks(self.head_sha)

    def check(self, name: str, sha: str | None = None) -> Check:
        return self.repo.check(sha or self.head_sha, name)

    @property
    def report(self) -> Report | None:
        reports = [Report(comment) for comment in self.bot_comments if is_report(comment)]
        if len(reports) > 1:
            raise LookupError(f"There are {len(reports)} reports, and there should be one.")
        return reports[0] if reports else None

    @property
    def replies(self) -> list[Comment]:
        return [comment for comment in self.bot_comments if not is_report(comment)]

    @property
    def reviews(self) -> list[Review]:
        return [review for review in self.record.reviews if review.state != "PENDING"]

    @property
    def threads(self) -> list[Thread]:
        return [Thread(self.record, thread) for thread in self.record.published_threads()]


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
            pull.repo.merge_queues[pull.base].remove(self.head_sha)
            pull.repo.store.set_ref(self.head_ref, None)
            self.announce("destroyed", reason=reason)

    @property
    def checks(self) -> list[Check]:
        return self._pull.repo.checks(self.head_sha)

    def check(self, name: str) -> Check:
        return self._pull.repo.check(self.head_sha, name)
