"""What a person does on GitHub. Each action sends the webhooks that GitHub would send for it."""

from lemmabot.demo.github.gitstore import Commit, Files
from lemmabot.demo.github.records import AUTHOR, MAINTAINER, CheckRun, Comment, Pull, Repo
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

    def commit(self, files: Files, branch: str = "main") -> str:
        with self._world.lock:
            parent = self.branches.get(branch)
            sha = self._store.commit_files(parent, files, MAINTAINER, "Edit files")
            self._world.move_ref(self.record, HEADS + branch, sha, MAINTAINER)
            return sha

    def open_pull_request(self, files: Files, title: str = "Propose a change") -> "PullRequest":
        """Open a pull request that writes these files."""
        with self._world.lock:
            number = len(self.record.pulls) + 1
            head = self._store.commit_files(self.branches["main"], files, AUTHOR, title)
            pull = Pull(self.record, number, AUTHOR, self.record, f"change-{number}", head)
            self._world.open_pull(pull)
            return PullRequest(self._world, self, pull)

    @property
    def branches(self) -> dict[str, str]:
        with self._world.lock:
            refs = self._store.refs.items()
            return {ref.removeprefix(HEADS): sha for ref, sha in refs if ref.startswith(HEADS)}

    def log(self, ref: str, since: str = "main") -> list[Commit]:
        """Return the commits that `ref` has and `since` lacks, oldest first."""
        return self._store.commits(f"{self._store.resolve(since)}..{self._store.resolve(ref)}")

    def diff(self, old: str, new: str) -> str:
        return self._store.diff(self._store.resolve(old), self._store.resolve(new))

    def checks(self, ref: str) -> list[CheckRun]:
        """Every run on the commit, oldest first."""
        sha = self._store.resolve(ref)
        return [run for run in self.record.check_runs if run.head_sha == sha]

    def check(self, ref: str, name: str) -> CheckRun:
        """The newest run whose name ends with `name`, which is the one that GitHub counts."""
        for check in reversed(self.checks(ref)):
            if check.name.endswith(name):
                return check
        raise LookupError(f"{ref} has no check named {name!r}.")


class PullRequest:
    def __init__(self, world: World, repo: Repository, record: Pull) -> None:
        self._world = world
        self._store = record.repo.store
        self.repo = repo
        self.record = record
        self.number, self.branch = record.number, record.branch
        self.comments, self.reviews, self.threads = record.comments, record.reviews, record.threads

    def comment(self, body: str, by: str = MAINTAINER) -> Comment:
        with self._world.lock:
            return self._world.add_comment(self.record, by, body)

    def click(self, check: CheckRun, label: str, by: str = MAINTAINER) -> None:
        button = check.actions[check.buttons.index(label)]
        pressed = {"identifier": button["identifier"]}
        with self._world.lock:
            self._world.notify_check(
                self.repo.record, check, "requested_action", by, requested_action=pressed
            )

    def push(self, files: Files, message: str = "Revise") -> str:
        with self._world.lock:
            commit = self._store.commit_files(self.head_sha, files, self.record.author, message)
            return self._move_head(commit)

    def _move_head(self, sha: str) -> str:
        pull = self.record
        assert pull.head_repo is not None, "the fork has been deleted"
        self._world.move_ref(pull.head_repo, HEADS + pull.branch, sha, pull.author)
        return sha

    @property
    def head_sha(self) -> str:
        return self.record.head_sha

    @property
    def commits(self) -> list[Commit]:
        return self.repo.log(self.head_sha, since=self.record.fork_point())

    @property
    def checks(self) -> list[CheckRun]:
        return self.repo.checks(self.head_sha)

    def check(self, name: str, sha: str | None = None) -> CheckRun:
        return self.repo.check(sha or self.head_sha, name)

    @property
    def bot_comments(self) -> list[Comment]:
        logins = {app.login for app in self._world.apps}
        return [comment for comment in self.comments if comment.author in logins]

    @property
    def report(self) -> Comment | None:
        reports = [comment for comment in self.bot_comments if comment.is_report]
        if len(reports) > 1:
            raise LookupError(f"There are {len(reports)} reports, and there should be one.")
        return reports[0] if reports else None

    @property
    def replies(self) -> list[Comment]:
        return [comment for comment in self.bot_comments if not comment.is_report]
