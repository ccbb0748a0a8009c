"""Everything that one stand-in holds, and the events that follow when something in it changes."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from lemmabot.demo.github import payloads
from lemmabot.demo.github.gitstore import Store
from lemmabot.demo.github.records import (
    App,
    CheckRun,
    Comment,
    Installation,
    Json,
    Pull,
    Repo,
    Token,
)
from lemmabot.demo.github.webhooks import Webhooks


@dataclass
class World:
    url: str
    folder: Path
    apps: list[App] = field(default_factory=list)
    installations: list[Installation] = field(default_factory=list)
    repositories: dict[str, Repo] = field(default_factory=dict)
    tokens: dict[str, Token] = field(default_factory=dict)
    webhooks: Webhooks = field(default_factory=Webhooks)
    # Held for the whole of each request and each action of a person.
    lock: threading.RLock = field(default_factory=threading.RLock)

    def add_repository(self, full_name: str, private: bool) -> Repo:
        store = Store(self.folder / f"{full_name}.git")
        self.repositories[full_name] = Repo(full_name, f"{self.url}/{full_name}", store, private)
        return self.repositories[full_name]

    def notify(self, repo: Repo, event: str, payload: Json, sender: str) -> None:
        payload = {
            **payload,
            "repository": payloads.repository(repo),
            "sender": payloads.user(sender),
        }
        for installation in self.installations:
            listens = event in installation.app.events and not installation.suspended
            if listens and repo in installation.repositories:
                self.webhooks.emit(installation, event, payload)

    def notify_pull(self, pull: Pull, action: str, sender: str, **extra: object) -> None:
        payload = {"action": action, "number": pull.number, "pull_request": payloads.pull(pull)}
        self.notify(pull.repo, "pull_request", payload | extra, sender)

    def notify_comment(self, pull: Pull, comment: Comment, action: str, **extra: object) -> None:
        payload = {
            "action": action,
            "issue": {"number": pull.number, "pull_request": {"html_url": pull.url}},
            "comment": payloads.comment(pull, comment),
        }
        self.notify(pull.repo, "issue_comment", payload | extra, comment.author)

    def notify_check(
        self, repo: Repo, run: CheckRun, action: str, sender: str, **extra: object
    ) -> None:
        payload = {"action": action, "check_run": payloads.check_run(run)}
        self.notify(repo, "check_run", payload | extra, sender)

    def notify_suites(self, repo: Repo, sha: str, action: str, sender: str) -> None:
        payload = {"action": action, "check_suite": {"head_sha": sha}}
        self.notify(repo, "check_suite", payload, sender)

    def add_comment(self, pull: Pull, author: str, body: str) -> Comment:
        comment = Comment(author, body)
        pull.comments.append(comment)
        self.notify_comment(pull, comment, "created")
        return comment

    def edit_comment(self, pull: Pull, comment: Comment, body: str) -> None:
        before = comment.body
        comment.edit(body)
        self.notify_comment(pull, comment, "edited", changes={"body": {"from": before}})

    def move_ref(self, repo: Repo, ref: str, sha: str | None, sender: str) -> None:
        """Create, move or delete a ref, and let the pull requests from that branch follow it."""
        before = repo.store.refs.get(ref)
        if sha == before:
            return
        repo.store.set_ref(ref, sha)
        repo.pushed_at = time.time()
        for pull in (pull for each in self.repositories.values() for pull in each.pulls):
            if (pull.state, pull.head_repo, f"refs/heads/{pull.branch}") != ("open", repo, ref):
                continue
            if sha is None:
                self.close(pull, sender)
            else:
                pull.head_sha = sha
                self.notify_pull(pull, "synchronize", sender, before=before, after=sha)
        self.notify(repo, "push", payloads.push(repo, ref, before, sha), sender)
        if sha is not None:
            self.notify_suites(repo, sha, "requested", sender)

    def open_pull(self, pull: Pull) -> None:
        """Push its branch, and open the pull request."""
        assert pull.head_repo is not None
        self.move_ref(pull.head_repo, f"refs/heads/{pull.branch}", pull.head_sha, pull.author)
        pull.repo.pulls.append(pull)
        self.notify_pull(pull, "opened", pull.author)

    def close(self, pull: Pull, sender: str) -> None:
        pull.state = "closed"
        self.notify_pull(pull, "closed", sender)
