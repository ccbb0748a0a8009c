"""Check runs, with GitHub's limits on their text, annotations and buttons."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from lemmabot.demo.github import payloads
from lemmabot.demo.github.records import CheckRun
from lemmabot.demo.github.wire import Refusal, Reply, invalid
from lemmabot.demo.http.rest.routing import Body, Call, route


def _fits(text: str) -> str:
    # GitHub's description says characters, but it counts bytes.
    if (size := len(text.encode())) > 65535:
        raise ValueError(f"Only 65535 characters are allowed; {size} were supplied.")
    return text


LongText = Annotated[str, AfterValidator(_fits)]
Conclusion = Literal[
    "success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required"
]


class Annotation(Body):
    path: str
    start_line: int
    end_line: int
    annotation_level: Literal["notice", "warning", "failure"]
    message: LongText
    title: str = Field(default="", max_length=255)
    start_column: int | None = Field(default=None, ge=1)
    end_column: int | None = Field(default=None, ge=1)


class Output(Body):
    title: str
    summary: LongText
    annotations: list[Annotation] = Field(default_factory=list, max_length=50)


class Action(Body):
    label: str = Field(max_length=20)
    description: str = Field(max_length=40)
    identifier: str = Field(max_length=20)


class Update(Body):
    status: Literal["queued", "in_progress", "completed", ""] = ""
    conclusion: Conclusion | Literal[""] = ""
    external_id: str = ""
    details_url: str = ""
    output: Output = Output(title="", summary="")
    actions: list[Action] = Field(default_factory=list, max_length=3)


class NewRun(Update):
    name: str
    head_sha: str


@route("POST", "/check-runs", needs="checks=write")
def create_run(call: Call) -> Reply:
    wanted = call.body(NewRun)
    if not call.repo.store.holds(wanted.head_sha, "commit"):
        raise Refusal(422, f"No commit found for SHA: {wanted.head_sha}")
    run = CheckRun(call.token.installation.app, wanted.name, wanted.head_sha)
    _apply(run, wanted)
    call.repo.check_runs.append(run)
    call.world.notify_check(call.repo, run, "created", call.login)
    return Reply(201, payloads.check_run(run))


@route("PATCH", "/check-runs/{id}", needs="checks=write")
def update_run(call: Call) -> Reply:
    run = call.pick(call.repo.check_runs)
    if run.app is not call.token.installation.app:
        raise Refusal(403, "Invalid app_id: the check run belongs to another App")
    wanted = call.body(Update)
    _apply(run, wanted)
    if wanted.conclusion:
        call.world.notify_check(call.repo, run, "completed", call.login)
    return Reply(200, payloads.check_run(run))


def _apply(run: CheckRun, wanted: Update) -> None:
    if wanted.status == "completed" and not wanted.conclusion:
        raise invalid("CheckRun", "conclusion", "conclusion is required when status is completed")
    for note in wanted.output.annotations:
        has_columns = note.start_column or note.end_column
        if note.end_line < note.start_line or (has_columns and note.start_line != note.end_line):
            raise invalid("CheckRun", "annotations", "the lines or columns are not valid")
    run.external_id = wanted.external_id or run.external_id
    run.details_url = wanted.details_url or run.details_url
    run.conclusion = wanted.conclusion or run.conclusion
    # A completed run stays completed, and GitHub does not say that it ignored the new status.
    run.status = "completed" if run.conclusion else wanted.status or run.status
    if "output" in wanted.model_fields_set:
        output = wanted.output
        run.title, run.summary = output.title, output.summary
        run.annotations += [note.model_dump(exclude_unset=True) for note in output.annotations]
    if "actions" in wanted.model_fields_set:
        run.actions = [action.model_dump() for action in wanted.actions]


@route("GET", "/commits/{ref}/check-runs", needs="checks=read")
def list_runs(call: Call) -> Reply:
    query, sha = call.request.query, call.repo.store.resolve(call.parts["ref"])
    runs = [run for run in call.repo.check_runs if run.head_sha == sha]
    if query.get("filter", "latest") == "latest":
        runs = list({(run.app.id, run.name): run for run in runs}.values())
    runs = [run for run in runs if int(query.get("app_id", run.app.id)) == run.app.id]
    return call.page(runs[::-1], payloads.check_run, "check_runs")
