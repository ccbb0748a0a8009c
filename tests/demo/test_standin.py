"""The stand-in is worth only as much as it refuses, so each of GitHub's rules is tried here."""

import base64
import hmac
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import jwt
import pytest

from tests.support.github.people import executable, symlink
from tests.support.github.site import GitHub

HUNDRED_LINES = "".join(f"line {number}\n" for number in range(1, 101))
TWO_EDITS = HUNDRED_LINES.replace("line 5\n", "five\n").replace("line 50\n", "fifty\n")


class Site:
    """One repository, with a pull request that edits lines 5 and 50, as an App sees it."""

    def __init__(self, github, app, http, name):
        self.github, self.app, self.http = github, app, http
        self.repo = github.create_repository(f"acme/{name}", {"a.dfy": HUNDRED_LINES, "b": "b\n"})
        self.installation = github.install(app, self.repo)
        self.pull = self.repo.open_pull_request({"a.dfy": TWO_EDITS})
        self.token = self.mint().json()["token"]

    def as_app(self, method, path, body=None, lifetime=540):
        claims = {"iss": str(self.app.id), "iat": int(time.time()) - 60}
        signed = jwt.encode(
            claims | {"exp": int(time.time()) + lifetime}, self.app.private_key, "RS256"
        )
        return self._send(method, f"v3{path}", body, signed)

    def mint(self, **narrowing):
        path = f"/app/installations/{self.installation.id}/access_tokens"
        return self.as_app("POST", path, narrowing)

    def call(self, method, path, body=None):
        return self._send(method, f"v3/repos/{self.repo.full_name}{path}", body, self.token)

    def graphql(self, query):
        return self._send("POST", "graphql", {"query": query}, self.token).json()

    def _send(self, method, path, body, credential):
        headers = {"Authorization": f"Bearer {credential}"}
        return self.http.request(method, f"/api/{path}", json=body, headers=headers)

    def review(self, *anchors, **fields):
        comments = [{"path": "a.dfy", "body": "Look", **anchor} for anchor in anchors]
        review = {"event": "COMMENT", "body": "A review", "comments": comments}
        review["commit_id"] = self.pull.head_sha
        return self.call("POST", "/pulls/1/reviews", review | fields)

    def start_check(self, **fields):
        return self.call(
            "POST", "/check-runs", {"name": "c", "head_sha": self.pull.head_sha} | fields
        )

    def fetch(self, folder, what, token):
        basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        header = ["-c", f"http.extraheader=Authorization: Basic {basic}"] if token else []
        environment = {"PATH": os.environ["PATH"], "GIT_TERMINAL_PROMPT": "0"}
        subprocess.run(["git", "init", "-q", "--bare", folder], check=True, env=environment)
        command = ["git", "-C", folder, *header, "fetch", "-q", self.repo.clone_url, what]
        return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with (
        GitHub(tmp_path_factory.mktemp("github")) as github,
        httpx.Client(base_url=github.url, trust_env=False, timeout=120) as http,
    ):
        yield github, github.register_app(), http


@pytest.fixture
def site(running, tmp_path):
    site = Site(*running, tmp_path.name)
    yield site
    site.github.faults.clear()
    assert not site.github.crashes


def test_a_jwt_may_last_ten_minutes_and_no_longer(site):
    statuses = [site.as_app("GET", "/app", lifetime=s).status_code for s in (590, 3600, -1)]
    assert statuses == [200, 401, 401]


def test_a_token_is_long_and_can_only_be_narrowed(site):
    assert len(site.token) == 520
    assert site.mint(permissions={"workflows": "write"}).status_code == 422
    assert site.mint(repository_ids=[1]).status_code == 422

    site.token = site.mint(permissions={"contents": "read"}).json()["token"]
    refused = site.start_check()
    assert refused.status_code == 403
    assert refused.headers["X-Accepted-GitHub-Permissions"] == "checks=write"


def test_a_token_does_not_reach_another_private_repository(site):
    site.repo = site.github.create_repository("rival/private")
    assert site.call("GET", "").status_code == 404


def test_a_token_ends_with_its_hour_or_its_installation(site):
    site.github.suspend(site.installation)
    assert (site.call("GET", "").status_code, site.mint().status_code) == (403, 403)
    site.github.unsuspend(site.installation)
    site.github.expire_tokens()
    assert site.call("GET", "").status_code == 401
    site.github.uninstall(site.installation)
    assert site.mint().status_code == 404


def test_git_needs_a_token_and_serves_a_forks_commit_while_its_ref_is_late(site, tmp_path):
    site.repo.lag_pull_refs()
    fork = site.repo.open_pull_request({"c": "c\n"}, by="stranger", fork=True)

    assert site.fetch(tmp_path, "main", token=None).returncode == 128
    assert "couldn't find remote ref" in site.fetch(tmp_path, "refs/pull/2/head", site.token).stderr
    assert "not our ref" in site.fetch(tmp_path, "1" * 40, site.token).stderr
    assert site.fetch(tmp_path, fork.head_sha, site.token).returncode == 0
    assert fork.branch not in site.repo.branches


def test_lists_come_thirty_at_a_time_and_a_hundred_at_most(site):
    for number in range(101):
        site.pull.comment(f"Comment {number}")
    assert len(site.call("GET", "/issues/1/comments").json()) == 30
    first = site.call("GET", "/issues/1/comments?per_page=500")
    last = site.http.get(first.links["next"]["url"], headers=first.request.headers)
    assert (len(first.json()), len(last.json()), last.links) == (100, 1, {})


def test_a_comment_is_measured_in_characters_and_a_summary_in_bytes(site):
    text = "∀" * 30_000
    assert site.call("POST", "/issues/1/comments", {"body": text}).status_code == 201
    assert site.call("POST", "/issues/1/comments", {"body": "a" * 65_537}).status_code == 422
    assert site.start_check(output={"title": "t", "summary": text}).status_code == 422


def output_with(count):
    note = {"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice"}
    return {"title": "t", "summary": "s", "annotations": [note | {"message": "m"}] * count}


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "completed"},
        {"conclusion": "stale"},
        {"head_sha": "1" * 40},
        {"output": {"title": "no summary"}},
        {"output": output_with(51)},
        {"actions": [{"label": "l" * 21, "description": "d", "identifier": "i"}]},
        {"actions": [{"label": "l", "description": "d", "identifier": "i"}] * 4},
    ],
)
def test_a_check_past_a_limit_is_refused_and_not_stored(site, fields):
    assert site.start_check(**fields).status_code == 422
    assert site.pull.checks == []


def test_annotations_add_up_and_a_completed_check_stays_completed(site):
    run = site.start_check(conclusion="failure", output=output_with(50)).json()
    site.call("PATCH", f"/check-runs/{run['id']}", {"status": "queued", "output": output_with(50)})
    check = site.pull.check("c")
    assert (len(check.annotations), check.status) == (100, "completed")


@pytest.mark.parametrize(
    "anchor",
    [
        {"line": 9},
        {"start_line": 5, "line": 50},
        {"start_line": 5, "line": 5},
        {"path": "b", "line": 1},
        {"position": 1},
    ],
)
def test_one_anchor_outside_a_hunk_fails_the_whole_review(site, anchor):
    assert site.review({"line": 5}, anchor).status_code == 422
    assert (site.pull.reviews, site.pull.threads) == ([], [])


def test_a_thread_follows_its_line_until_the_line_changes(site):
    assert site.review({"start_line": 2, "line": 8}, {"line": 50}).status_code == 200
    site.pull.push({"a.dfy": "new\n" + TWO_EDITS.replace("fifty", "50")})
    assert [(t.start_line, t.line) for t in site.pull.threads] == [(3, 9), (None, None)]


def test_a_force_push_disowns_the_commit(site):
    old_head = site.pull.head_sha
    site.pull.force_push({"a.dfy": TWO_EDITS})
    assert site.review(commit_id=old_head).status_code == 422
    assert site.review().status_code == 200


def commit_through_the_api(site, tree_fields=(), **fields):
    entry = {"path": "new/c", "mode": "100755", "type": "blob", "content": "c\n"}
    tree = site.call("POST", "/git/trees", {"tree": [entry], **dict(tree_fields)}).json()
    commit = {"message": "m", "tree": tree["sha"], "parents": [site.repo.branches["main"]]}
    return site.call("POST", "/git/commits", commit | fields).json()


def test_a_tree_with_no_base_drops_every_other_file(site):
    kept = commit_through_the_api(site, {"base_tree": site.pull.commits[0].tree})["sha"]
    assert (site.repo.read(kept, "b"), site.repo.mode(kept, "new/c")) == (b"b\n", "100755")
    assert site.repo.read(commit_through_the_api(site)["sha"], "b") is None


def test_a_commit_that_github_would_not_sign_is_refused(site):
    assert "Invalid request" in commit_through_the_api(site, author={"name": "bot"})["message"]


def test_a_ref_is_not_created_twice_or_below_a_branch(site):
    sha = commit_through_the_api(site)["sha"]
    for taken in ("refs/heads/main", "refs/heads/main/below"):
        assert site.call("POST", "/git/refs", {"ref": taken, "sha": sha}).status_code == 422


def test_graphql_refuses_a_stale_swap_an_unknown_field_and_an_unbounded_list(site):
    head, node = site.pull.head_sha, site.call("GET", "").json()["node_id"]
    update = f'{{name: "refs/heads/main", beforeOid: "{head}", afterOid: "{head}"}}'
    swap = f'updateRefs(input: {{repositoryId: "{node}", refUpdates: [{update}]}})'
    (error,) = site.graphql(f"mutation {{ {swap} {{ clientMutationId }} }}")["errors"]
    assert error["type"] == "STALE_DATA"

    repository = 'repository(owner: "{}", name: "{}")'.format(*site.repo.full_name.split("/"))
    for fields, complaint in (("threads", "Cannot query"), ("reviewThreads { totalCount }", "100")):
        reply = site.graphql(f"{{ {repository} {{ pullRequest(number: 1) {{ {fields} }} }} }}")
        assert complaint in reply["errors"][0]["message"]


def test_a_lost_reply_leaves_the_write_stored_and_a_refusal_does_not(site):
    site.github.faults.refuse("POST", "/comments", 500)
    site.github.faults.lose_reply("POST", "/comments")
    replies = [site.call("POST", "/issues/1/comments", {"body": body}) for body in "abc"]
    assert [reply.status_code for reply in replies] == [500, 502, 201]
    assert [comment.body for comment in site.pull.comments] == ["b", "c"]


def test_each_rate_limit_says_how_long_to_wait_in_its_own_way(site):
    site.github.faults.rate_limit("primary", seconds=600)
    headers = site.call("GET", "").headers
    assert (headers["x-ratelimit-remaining"], headers.get("retry-after")) == ("0", None)
    assert int(headers["x-ratelimit-reset"]) > time.time()

    site.github.faults.clear()
    site.github.faults.rate_limit("secondary", seconds=600, status=429)
    reply = site.call("GET", "")
    assert (reply.status_code, int(reply.headers["retry-after"]) > 0) == (429, True)


def test_a_rebase_and_a_merge_queue_combine_changes_to_one_file(site):
    other = site.repo.open_pull_request(
        {"a.dfy": HUNDRED_LINES + "end\n", "run": executable("x"), "link": symlink("b"), "b": None}
    )
    first, second = other.enqueue(), site.pull.enqueue()
    assert second.base_sha == first.head_sha
    assert site.repo.read(second.head_sha, "a.dfy").decode() == TWO_EDITS + "end\n"

    other.merge()
    head = site.pull.rebase()
    assert site.pull.read("a.dfy").decode() == TWO_EDITS + "end\n"
    assert [site.repo.mode(head, path) for path in ("run", "link", "b")] == [
        "100755",
        "120000",
        None,
    ]


def test_a_lost_webhook_is_listed_and_comes_again_signed_under_the_same_guid(site, monkeypatch):
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(202)
            self.end_headers()

    site.github.webhooks.wait()
    with site.github.losing_webhooks():
        site.pull.comment("/synthesize")
    lost = site.as_app("GET", "/app/hook/deliveries").json()[0]
    assert lost["status_code"] == 0

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        monkeypatch.setattr(site.app, "webhook_url", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.handle_request, daemon=True).start()
        site.as_app("POST", f"/app/hook/deliveries/{lost['id']}/attempts")
        site.github.webhooks.wait()

    ((headers, body),) = received
    digest = hmac.new(site.app.webhook_secret.encode(), body, "sha256").hexdigest()
    assert headers["X-Hub-Signature-256"] == f"sha256={digest}"
    assert headers["X-GitHub-Delivery"] == lost["guid"]
    again = site.as_app("GET", "/app/hook/deliveries").json()[0]
    assert (again["redelivery"], again["status_code"]) == (True, 202)
