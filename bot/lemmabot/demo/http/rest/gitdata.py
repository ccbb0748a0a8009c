"""Blobs, trees, commits and refs: how an App commits without pushing."""

import base64
from typing import Literal

from pydantic import Field

from lemmabot.demo.github import payloads
from lemmabot.demo.github.gitstore import NO_COMMIT, Entry, GitRefused, Store
from lemmabot.demo.github.wire import Refusal, Reply, not_found
from lemmabot.demo.http.rest.routing import Body, Call, found, route


class NewBlob(Body):
    content: str
    encoding: Literal["utf-8", "base64"] = "utf-8"


class NewEntry(Body):
    path: str
    mode: Literal["100644", "100755", "120000", "160000"]
    type: Literal["blob", "commit"]
    sha: str | None = None
    content: str | None = None


class NewTree(Body):
    base_tree: str | None = None  # without it, every other file is gone
    tree: list[NewEntry]


class NewCommit(Body):
    message: str
    tree: str
    parents: list[str] = Field(default_factory=list)
    author: dict[str, str] | None = None
    committer: dict[str, str] | None = None
    signature: str | None = None


class NewRef(Body):
    ref: str = Field(pattern="^refs/[^/]+/.+")
    sha: str


def _require(store: Store, sha: str, kind: str) -> None:
    if not store.holds(sha, kind):
        raise Refusal(422, f"Object does not exist: {sha} is not a {kind}")


@route("POST", "/git/blobs", needs="contents=write")
def create_blob(call: Call) -> Reply:
    wanted = call.body(NewBlob)
    try:
        raw = wanted.content.encode()
        content = base64.b64decode(raw) if wanted.encoding == "base64" else raw
    except ValueError:
        raise Refusal(422, "content is not valid Base64") from None
    return Reply(201, {"sha": call.repo.store.write_blob(content)})


@route("POST", "/git/trees", needs="contents=write")
def create_tree(call: Call) -> Reply:
    store, wanted = call.repo.store, call.body(NewTree)
    try:
        sha = store.write_tree(wanted.base_tree, [_entry(store, one) for one in wanted.tree])
    except GitRefused as refusal:
        raise Refusal(422, f"Invalid tree info: {refusal}") from None
    return Reply(201, {"sha": sha})


def _entry(store: Store, wanted: NewEntry) -> Entry:
    if len({"sha", "content"} & wanted.model_fields_set) != 1:
        raise Refusal(422, "Must supply either tree.sha or tree.content.")
    if {"", ".", "..", ".git"} & set(wanted.path.split("/")):
        raise Refusal(422, "tree.path contains a malformed path component")
    sha = wanted.sha if wanted.content is None else store.write_blob(wanted.content.encode())
    return Entry(wanted.mode if sha else "0", wanted.type, sha or NO_COMMIT, wanted.path)


@route("POST", "/git/commits", needs="contents=write")
def create_commit(call: Call) -> Reply:
    store, wanted = call.repo.store, call.body(NewCommit)
    _require(store, wanted.tree, "tree")
    for parent in wanted.parents:
        _require(store, parent, "commit")
    sha = store.commit_tree(
        wanted.tree,
        wanted.parents,
        (wanted.author or {}).get("name", call.login),
        wanted.message,
        signed=not (wanted.author or wanted.committer or wanted.signature),
    )
    return Reply(201, payloads.git_commit(store.commit(sha)))


@route("GET", "/git/commits/{sha}", needs="contents=read")
def get_commit(call: Call) -> Reply:
    store, sha = call.repo.store, call.parts["sha"]
    if not store.holds(sha, "commit"):
        raise not_found()
    return Reply(200, payloads.git_commit(store.commit(sha)))


@route("GET", "/git/ref/{ref}", needs="contents=read")
def get_ref(call: Call) -> Reply:
    ref = f"refs/{call.parts['ref']}"
    return Reply(200, payloads.ref(ref, found(call.repo.store.refs.get(ref))))


@route("GET", "/git/matching-refs/{ref}", needs="contents=read")
def list_refs(call: Call) -> Reply:
    prefix, refs = f"refs/{call.parts['ref']}", sorted(call.repo.store.refs.items())
    return Reply(200, [payloads.ref(ref, sha) for ref, sha in refs if ref.startswith(prefix)])


@route("POST", "/git/refs", needs="contents=write")
def create_ref(call: Call) -> Reply:
    wanted = call.body(NewRef)
    if wanted.ref in call.repo.store.refs:
        raise Refusal(422, "Reference already exists")
    _require(call.repo.store, wanted.sha, "commit")
    try:
        call.world.move_ref(call.repo, wanted.ref, wanted.sha, call.login)
    except GitRefused:  # a branch `a` rules out any `a/b`
        raise Refusal(422, "Reference update failed") from None
    return Reply(201, payloads.ref(wanted.ref, wanted.sha))
