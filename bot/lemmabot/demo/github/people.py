"""What a person does on GitHub. Each action sends the webhooks that GitHub would send for it."""

from lemmabot.demo.github import records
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
    def __init__(self, world: World, repo: Repository, record: records.Issue) -> None:
        self._world = world
        self._issue = record
        self.repo = repo
        self.number = record.number

    def comment(self, body: str, by: str = MAINTAINER) -> Comment:
        with self._world.lock:
            return self._world.add_comment(self._issue, by, body)

    @property
    def comments(self) -> list[Comment]:
        return list(self._issue.comments)

    @property
    def bot_comments(self) -> list[Comment]:
        logins = {app.login for app in self._world.apps}
        return [comment for comment in self.comments if comment.author in logins]


class PullRequest(Issue):
    def __init__(self, world: World, repo: Repository, record: Pull) -> None:
        super().__init__(world, repo, record)
        self._store = record.repo.store
        self.record = record
        self.branch = record.branch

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
