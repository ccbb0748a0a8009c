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

    def grant(self, login: str, role: str, association: str = "COLLABORATOR") -> None:
        self.record.roles[login] = role
        self.record.associations[login] = association

    def commit(
        self, files: Files, branch: str = "main", by: str = MAINTAINER, message: str = "Edit files"
    ) -> str:
        with self._world.lock:
            sha = self._store.commit_files(self.branches.get(branch), files, by, message)
            self._world.move_ref(self.record, f"refs/heads/{branch}", sha, by)
            return sha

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
        """Open a pull request that writes these files. With none, `branch` must exist already."""
        with self._world.lock:
            number = len(self.record.issues) + 1
            branch = branch or f"change-{number}"
            home = self._fork_of(by) if fork else self.record
            if files is None:
                head = self.branches[branch]
            else:
                head = self._store.commit_files(self.branches[base], files, by, title)
            self._world.move_ref(home, f"refs/heads/{branch}", head, by)
            pull = Pull(self.record, number, by, home, branch, head, base, draft)
            self.record.issues[number] = pull
            self._world.set_head(pull, head)
            self._world.notify_pull(pull, "opened", by)
            return self._page_of(pull)

    def _page_of(self, pull: Pull) -> "PullRequest":
        return PullRequest(self._world, self, pull)

    def _fork_of(self, login: str) -> Repo:
        name = f"{login}/{self.full_name.split('/')[1]}"
        known = self._world.repositories.get(name)
        return known or self._world.add_repository(name, self.record.private, self.record)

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

    def push(self, files: Files, by: str | None = None, message: str = "Revise") -> str:
        return self._commit_on(self.head_sha, files, by or self.record.author, message)

    def _commit_on(self, parent: str, files: Files, author: str, message: str) -> str:
        with self._world.lock:
            return self._move_head(self._store.commit_files(parent, files, author, message), author)

    def _move_head(self, sha: str, sender: str) -> str:
        if self.record.head_repo is None:
            raise LookupError("The fork has been deleted.")
        self._world.move_ref(self.record.head_repo, f"refs/heads/{self.branch}", sha, sender)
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
