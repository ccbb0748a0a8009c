"""A job: one look at one commit against one base branch, with whatever a person asked for.

The intake stage starts it, its proofs stage and model stage run in turn, and one that cannot finish
is abandoned. Each stage can be repeated at will, and has to be after it raises TryLater. Jobs of
one lane must run one after the other: that is what keeps one report and one branch.
"""

from enum import StrEnum

from pydantic import BaseModel, computed_field

from lemmabot.findings import stable_id
from lemmabot.github.api.webhooks import Asking, Repository, lane_of
from lemmabot.github.commands import SlashCommand, Verb


class StopReason(StrEnum):
    """Why a job did not finish."""

    MOVED = "moved"
    CLOSED = "closed"
    UNINSTALLED = "uninstalled"
    FAILED = "failed"


def revision_of(head_sha: str, base_ref: str) -> str:
    """What a verdict is about. Only a change of this makes a running job pointless."""
    return stable_id(head_sha, base_ref)


class CommitJob(BaseModel, frozen=True):
    delivery: str
    repository: Repository
    number: int | None
    """None for a commit of the merge queue."""
    head_sha: str
    base_ref: str
    queued: tuple[int, ...] = ()
    """The pull requests that a merge-queue commit holds."""
    fork: bool = False
    draft: bool = False
    again: bool = False
    """Run even if this revision already has its verdicts."""
    asking: Asking | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def installation(self) -> int:
        return self.repository.installation

    @computed_field  # type: ignore[prop-decorator]
    @property
    def lane(self) -> str:
        return lane_of(self.repository, self.number, self.head_sha, queued=self.number is None)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def id(self) -> str:
        return f"{self.lane}/{self.asking.key if self.asking else self.delivery}"

    @property
    def revision(self) -> str:
        return revision_of(self.head_sha, self.base_ref)

    def commands(self, verb: Verb) -> list[SlashCommand]:
        asked = self.asking.commands if self.asking else ()
        return [command for command in asked if command.verb is verb]


class Cancellation(BaseModel, frozen=True):
    job: CommitJob
    reason: StopReason
    workflow_id: str = ""
    """Under which the service runs the job. It fills this in."""


class StageResult(BaseModel, frozen=True):
    """What one stage hands to the next. It is stored, so no field may be renamed."""

    outcome: str = "done"
    """A word for the log and the metrics, such as the check's conclusion."""
    start: tuple[CommitJob, ...] = ()
    """From the intake: the jobs that the event calls for."""
    cancel: tuple[Cancellation, ...] = ()
    """From the intake: the jobs that the event supersedes."""
    next: bool = False
    """From the proofs stage: the model stage has to follow."""
    base_sha: str = ""
    """From the proofs stage: the base that it judged against."""
    wait: float | None = None
    """The stage has to be tried again after this many seconds."""
    broke: bool = False
    """The stage left its checks open, and will not be tried again."""
