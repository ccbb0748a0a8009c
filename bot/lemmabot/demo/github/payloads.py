"""Records as GitHub's JSON: the fields that lemmabot reads, under GitHub's names and types."""

import time

from lemmabot.demo.github.gitstore import NO_COMMIT, Commit
from lemmabot.demo.github.records import App, CheckRun, Comment, Delivery, Json, Pull, Repo


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def user(login: str) -> Json:
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def app(record: App) -> Json:
    return {
        "id": record.id,
        "slug": record.slug,
        "permissions": record.permissions,
        "events": record.events,
    }


def repository(repo: Repo) -> Json:
    return {
        "id": repo.id,
        "node_id": repo.node_id,
        "full_name": repo.full_name,
        "pushed_at": timestamp(repo.pushed_at),
    }


def pull(record: Pull) -> Json:
    head_repo = repository(record.head_repo) if record.head_repo else None
    return {
        "number": record.number,
        "state": record.state,
        "draft": record.draft,
        "head": {"ref": record.branch, "sha": record.head_sha, "repo": head_repo},
        "base": {"ref": record.base, "repo": repository(record.repo)},
    }


def comment(parent: Pull, record: Comment) -> Json:
    return {
        "id": record.id,
        "node_id": record.node_id,
        "body": record.body,
        "user": user(record.author),
        "author_association": parent.repo.associations.get(record.author, "NONE"),
        "html_url": f"{parent.url}#issuecomment-{record.id}",
        "created_at": timestamp(record.created_at),
        "updated_at": timestamp(record.created_at + record.edits),
    }


def check_run(run: CheckRun) -> Json:
    return {
        "id": run.id,
        "name": run.name,
        "head_sha": run.head_sha,
        "conclusion": run.conclusion,
        "external_id": run.external_id,
        "started_at": timestamp(run.created_at),
        "output": {
            "title": run.title or None,
            "summary": run.summary or None,
            "annotations_count": len(run.annotations),
        },
    }


def git_commit(record: Commit) -> Json:
    return {
        "sha": record.sha,
        "tree": {"sha": record.tree},
        "parents": [{"sha": parent} for parent in record.parents],
        "message": record.message,
    }


def ref(name: str, sha: str) -> Json:
    return {"ref": name, "object": {"sha": sha}}


def delivery(record: Delivery) -> Json:
    return {
        "id": record.id,
        "guid": record.guid,
        "delivered_at": timestamp(record.created_at),
        "redelivery": record.redelivery,
        "status_code": record.status_code,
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
        "deleted": after is None,
        "forced": bool(before and after and not repo.store.is_ancestor(before, after)),
        "commits": [files] if changes else [],
    }
