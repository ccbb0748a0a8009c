"""What a person sees of checks, the report and review threads. Each view stays up to date."""

import re
from dataclasses import dataclass, field

from lemmabot.demo.github import anchors
from lemmabot.demo.github.records import CheckRun, Comment, Json, Pull, Repo, ReviewThread
from lemmabot.demo.github.world import World

AUTHOR = "author"
MAINTAINER = "maintainer"


@dataclass(frozen=True)
class Check:
    _world: World = field(repr=False, compare=False)
    _repo: Repo = field(repr=False)
    run: CheckRun

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def status(self) -> str:
        return self.run.status

    @property
    def conclusion(self) -> str | None:
        return self.run.conclusion

    @property
    def title(self) -> str:
        return self.run.title

    @property
    def summary(self) -> str:
        return self.run.summary

    @property
    def text(self) -> str:
        return self.run.text

    @property
    def external_id(self) -> str:
        return self.run.external_id

    @property
    def annotations(self) -> list[Json]:
        return self.run.annotations

    @property
    def buttons(self) -> list[str]:
        """GitHub shows them only once the run is complete."""
        return [action["label"] for action in self.run.actions] if self.conclusion else []

    def click(self, label: str, by: str = MAINTAINER) -> None:
        if label not in self.buttons:
            raise LookupError(f"{self.name} has no button {label!r}; it has {self.buttons}.")
        pressed = {"identifier": self.run.actions[self.buttons.index(label)]["identifier"]}
        with self._world.lock:
            self._world.notify_check(
                self._repo, self.run, "requested_action", by, requested_action=pressed
            )

    def rerun(self, by: str = MAINTAINER) -> None:
        with self._world.lock:
            self._world.notify_check(self._repo, self.run, "rerequested", by)


@dataclass(frozen=True)
class Report:
    comment: Comment

    @property
    def body(self) -> str:
        return self.comment.body

    @property
    def edits(self) -> int:
        return self.comment.edits

    def status_of(self, name: str) -> str | None:
        """The word in capitals on an operation's line, such as "VERIFIED"."""
        line = rf"(?<!\w){re.escape(name)}(?!\w).*?\b(VERIFIED|SKELETON|PENDING)\b"
        match = re.search(line, self.body)
        return match[1] if match else None


def is_report(comment: Comment) -> bool:
    return bool(re.match(r"<!-- lemmabot:v\d+ report ", comment.body))


@dataclass(frozen=True)
class Thread:
    _pull: Pull = field(repr=False)
    record: ReviewThread

    @property
    def path(self) -> str:
        return self.record.anchor.path

    @property
    def start_line(self) -> int | None:
        return anchors.current_lines(self._pull, self.record.anchor)[0]

    @property
    def line(self) -> int | None:
        """None once a push has changed the line."""
        return anchors.current_lines(self._pull, self.record.anchor)[1]

    @property
    def author(self) -> str:
        return self.record.comments[0].author

    @property
    def body(self) -> str:
        return self.record.comments[0].body

    @property
    def replies(self) -> list[Comment]:
        return self.record.comments[1:]

    @property
    def resolved(self) -> bool:
        return self.record.resolved_by is not None
