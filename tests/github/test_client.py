"""The client's own policy, against the stand-in and without the service."""

import asyncio
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from lemmabot.github.api import client as client_module
from lemmabot.github.api.app import App, Urls
from lemmabot.github.api.client import AccessLost, Refused, TryLater, connect
from lemmabot.github.api.missed_webhooks import MAX_REDELIVERIES, redeliver_missed
from lemmabot.github.api.webhooks import Repository
from lemmabot.github.checks import progress as shown
from lemmabot.progress import Progress
from tests.support.github.site import GitHub
from tests.support.processes import eventually


@pytest.fixture
def github(tmp_path, monkeypatch):
    monkeypatch.setattr(client_module, "BACKOFF_SECONDS", (0.001, 0.002, 0.003))
    with GitHub(tmp_path) as github:
        github.registered = github.register_app()
        github.repo = github.create_repository("acme/proofs")
        github.installation = github.install(github.registered, github.repo)
        yield github


def app_of(github, app_id=None):
    registered = github.registered
    return App(app_id or str(registered.id), registered.private_key, Urls.of(github.url))


def installed(github, app_id=None):
    repository = Repository(
        id=github.repo.id, full_name=github.repo.full_name, installation=github.installation.id
    )
    return connect(app_of(github, app_id), repository)


def minted(github):
    return [request.body for request in github.requests if request.path.endswith("/access_tokens")]


async def test_a_token_is_reused_and_git_s_can_only_read_the_one_repository(github):
    async with installed(github) as client:
        for _ in range(2):
            await client.get("/git/ref/heads/main")
            await client.git_token()

    scope = {"repository_ids": [github.repo.id]}
    assert minted(github) == [scope, {**scope, "permissions": {"contents": "read"}}]


async def test_a_token_that_github_does_not_know_yet_is_waited_for(github):
    github.faults.refuse("GET", "/git/ref/", 401, times=2)

    async with installed(github) as client:
        reply = await client.get("/git/ref/heads/main")

    assert (reply["ref"], len(minted(github))) == ("refs/heads/main", 1)


async def test_an_outage_is_handed_back_after_a_few_tries(github):
    github.faults.refuse("GET", "/git/ref/", 503, times=None)

    async with installed(github) as client:
        with pytest.raises(TryLater, match="does not answer"):
            await client.get("/git/ref/heads/main")

    assert sum(request.status == 503 for request in github.requests) == 4


@pytest.mark.parametrize(("limit", "status"), [("primary", 403), ("secondary", 429)])
async def test_a_long_rate_limit_is_handed_back_with_its_length(github, limit, status):
    github.faults.rate_limit(limit, seconds=3000, status=status)

    async with installed(github) as client:
        with pytest.raises(TryLater) as postponed:
            await client.get("/git/ref/heads/main")

    assert 2900 < postponed.value.seconds < 3005


@pytest.mark.parametrize(
    ("status", "message"),
    [(403, "You have exceeded a secondary rate limit"), (422, "was submitted too quickly")],
)
async def test_a_limit_told_only_in_words_is_a_limit(github, monkeypatch, status, message):
    monkeypatch.setattr(client_module, "PATIENCE_SECONDS", 0)
    github.faults.refuse("GET", "/git/ref/", status, message)

    async with installed(github) as client:
        with pytest.raises(TryLater) as postponed:
            await client.get("/git/ref/heads/main")

    assert postponed.value.seconds == 60


async def test_a_404_is_believed_only_at_the_third_time(github):
    async with installed(github) as client:
        with pytest.raises(Refused, match="404"):
            await client.get("/git/ref/heads/absent")

    assert sum(request.status == 404 for request in github.requests) == 3


async def test_a_suspension_is_final_but_a_wrong_key_can_be_put_right(github):
    async with installed(github, app_id="999999") as client:
        with pytest.raises(TryLater, match="ID and key"):
            await client.git_token()

    github.suspend(github.installation)
    async with installed(github) as client:
        with pytest.raises(AccessLost):
            await client.git_token()


async def test_an_event_that_can_never_be_delivered_is_asked_for_only_a_few_times(github):
    github.registered.webhook_url = f"{github.url}/nobody-listens"
    github.repo.open_pull_request({"README.md": "Lost.\n"})
    asked = []

    async with connect(app_of(github)) as client:
        for _ in range(MAX_REDELIVERIES + 1):
            github.webhooks.wait()
            asked.append(await redeliver_missed(client, datetime.now(UTC) - timedelta(hours=1)))

    assert asked[0] > 0
    assert asked == [asked[0]] * MAX_REDELIVERIES + [0]


async def test_a_running_check_shows_progress_until_its_work_ends(github, monkeypatch):
    monkeypatch.setattr(shown, "FIRST_PAUSE_SECONDS", 0.01)
    sha, progress = github.repo.commit({"a.dfy": ""}), Progress()
    async with installed(github) as client:
        opened = await client.write("POST", "/check-runs", {"name": "proofs", "head_sha": sha})
        run = SimpleNamespace(id=opened["id"], conclusion=None)
        async with shown.showing_progress(client, run, progress):
            with progress.step() as start:
                start("Verifying @everyone in a.dfy")
                await asyncio.to_thread(eventually, lambda: github.repo.checks(sha)[0].title)

    (check,) = github.repo.checks(sha)
    assert (check.title, check.conclusion) == ("0 of 1 runs of Dafny done", None)
    assert "Verifying" in check.summary
    assert " @everyone" not in check.summary
