"""Records as GitHub's JSON: a subset of its fields, each under GitHub's name and with its type."""

import time
import zlib

from lemmabot.demo.github.gitstore import NO_COMMIT, Commit
from lemmabot.demo.github.records import (
    App,
    CheckRun,
    Comment,
    Delivery,
    Installation,
    Issue,
    Json,
    Pull,
    Repo,
    Review,
)


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def user(login: str) -> Json:
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"login": login, "id": zlib.crc32(login.encode()), "type": kind}


def app(record: App, site: str) -> Json:
    return {
        "id": record.id,
        "node_id": record.node_id,
        "client_id": record.client_id,
        "slug": record.slug,
        "name": record.name,
        "owner": user(record.owner),
        "html_url": f"{site}/github-apps/{record.slug}",
        "permissions": record.permissions,
        "events": record.events,
    }


def installation(record: Installation) -> Json:
    return {
        "id": record.id,
        "app_id": record.app.id,
        "app_slug": record.app.slug,
        "account": user(record.account),
        "repository_selection": "selected",
        "permissions": record.permissions,
        "events": record.app.events,
        "suspended_at": timestamp(time.time()) if record.suspended else None,
    }


def repository_summary(repo: Repo) -> Json:
    return {
        "id": repo.id,
        "node_id": repo.node_id,
        "name": repo.full_name.split("/")[1],
        "full_name": repo.full_name,
        "private": repo.private,
    }


def repository(repo: Repo) -> Json:
    return repository_summary(repo) | {
        "owner": user(repo.owner),
        "fork": repo.parent is not None,
        "html_url": repo.url,
        "clone_url": f"{repo.url}.git",
        "default_branch": "main",
        "pushed_at": timestamp(repo.pushed_at),
    }


def _discussion(record: Issue) -> Json:
    return {
        "id": record.id,
        "node_id": record.node_id,
        "number": record.number,
        "title": record.title,
        "body": None,
        "state": record.state,
        "user": user(record.author),
        "html_url": issue_url(record),
        "created_at": timestamp(record.created_at),
    }


def issue_url(record: Issue) -> str:
    return f"{record.repo.url}/{'pull' if isinstance(record, Pull) else 'issues'}/{record.number}"


def issue(record: Issue) -> Json:
    if isinstance(record, Pull):
        return _discussion(record) | {"pull_request": {"html_url": issue_url(record)}}
    return _discussion(record)


def pull(record: Pull) -> Json:
    head_repo = repository(record.head_repo) if record.head_repo else None
    return _discussion(record) | {
        "draft": record.draft,
        "merged": record.merged,
        "head": {"ref": record.branch, "sha": record.head_sha, "repo": head_repo},
        "base": {"ref": record.base, "sha": record.base_sha, "repo": repository(record.repo)},
    }


def comment(parent: Issue, record: Comment) -> Json:
    return {
        "id": record.id,
        "node_id": record.node_id,
        "body": record.body,
        "user": user(record.author),
        "author_association": parent.repo.associations.get(record.author, "NONE"),
        "html_url": f"{issue_url(parent)}#issuecomment-{record.id}",
        "created_at": timestamp(record.created_at),
        "updated_at": timestamp(record.created_at + record.edits),
    }


def review(parent: Pull, record: Review) -> Json:
    return {
        "id": record.id,
        "node_id": record.node_id,
        "body": record.body,
        "user": user(record.author),
        "state": record.state,
        "commit_id": record.commit,
        "html_url": f"{issue_url(parent)}#pullrequestreview-{record.id}",
    }


def _pulls_at(repo: Repo, sha: str) -> list[Pull]:
    """Return the open pull requests with this head. GitHub links none from a fork."""
    return [
        record
        for record in repo.pulls
        if (record.state, record.head_sha, record.head_repo) == ("open", sha, repo)
    ]


def _linked_pulls(repo: Repo, sha: str) -> list[Json]:
    short = {"id": repo.id, "name": repo.full_name.split("/")[1]}
    return [
        {
            "id": record.id,
            "number": record.number,
            "head": {"ref": record.branch, "sha": record.head_sha, "repo": short},
            "base": {"ref": record.base, "sha": record.base_sha, "repo": short},
        }
        for record in _pulls_at(repo, sha)
    ]


def _suite_id(owner: App, sha: str) -> int:
    return zlib.crc32(f"{owner.id}/{sha}".encode())


def check_run(repo: Repo, run: CheckRun) -> Json:
    return {
        "id": run.id,
        "node_id": run.node_id,
        "name": run.name,
        "head_sha": run.head_sha,
        "status": run.status,
        "conclusion": run.conclusion,
        "external_id": run.external_id,
        "html_url": f"{repo.url}/runs/{run.id}",
        "details_url": run.details_url,
        "started_at": timestamp(run.created_at),
        "output": {
            "title": run.title or None,
            "summary": run.summary or None,
            "text": run.text or None,
            "annotations_count": len(run.annotations),
        },
        "app": {"id": run.app.id, "slug": run.app.slug, "name": run.app.name},
        "check_suite": {"id": _suite_id(run.app, run.head_sha)},
        "pull_requests": _linked_pulls(repo, run.head_sha),
    }


def check_suite(repo: Repo, owner: App, sha: str) -> Json:
    branches = (
        ref.removeprefix("refs/heads/")
        for ref, tip in repo.store.refs.items()
        if tip == sha and ref.startswith("refs/heads/")
    )
    return {
        "id": _suite_id(owner, sha),
        "head_sha": sha,
        "head_branch": next(branches, None),
        "pull_requests": _linked_pulls(repo, sha),
        "app": {"id": owner.id, "slug": owner.slug, "name": owner.name},
    }


def git_commit(record: Commit) -> Json:
    return {
        "sha": record.sha,
        "tree": {"sha": record.tree},
        "parents": [{"sha": parent} for parent in record.parents],
        "message": record.message,
        "author": {"name": record.author},
        "verification": {
            "verified": record.signed,
            "reason": "valid" if record.signed else "unsigned",
        },
    }


def ref(name: str, sha: str) -> Json:
    return {"ref": name, "object": {"type": "commit", "sha": sha}}


def delivery(record: Delivery) -> Json:
    status = f"Invalid HTTP Response: {record.status_code}" if record.status_code else "timed out"
    return {
        "id": record.id,
        "guid": record.guid,
        "delivered_at": timestamp(record.created_at),
        "redelivery": record.redelivery,
        "duration": record.duration,
        "status": "OK" if 200 <= record.status_code < 300 else status,
        "status_code": record.status_code,
        "event": record.event,
        "action": record.action,
        "installation_id": record.payload.get("installation", {}).get("id"),
        "repository_id": record.payload.get("repository", {}).get("id"),
    }


def push(repo: Repo, name: str, before: str | None, after: str | None) -> Json:
    """Return a push event, with all that it changes listed under its last commit."""
    changes = repo.store.changes(before, after) if before and after else []
    ways = {"added": "A", "modified": "MT", "removed": "D"}
    files = {way: [c.path for c in changes if c.status in kinds] for way, kinds in ways.items()}
    return {
        "ref": name,
        "before": before or NO_COMMIT,
        "after": after or NO_COMMIT,
        "created": before is None,
        "deleted": after is None,
        "forced": bool(before and after and not repo.store.is_ancestor(before, after)),
        "commits": [{"id": after, **files}] if changes else [],
    }
