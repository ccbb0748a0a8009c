"""Blobs, trees, commits and refs: how an App commits without pushing."""

import base64
from typing import Literal

from pydantic import Field

from lemmabot.demo.github import payloads
from lemmabot.demo.github.gitstore import Entry, GitRefused, Store
from lemmabot.demo.github.wire import Refusal, Reply, not_found
from lemmabot.demo.http.rest.routing import Body, Call, route


class NewBlob(Body):
    content: str
    encoding: Literal["base64"]


class NewEntry(Body):
    path: str
    mode: Literal["100644", "100755"]
    type: Literal["blob"]
    sha: str = ""
    content: str | None = None


class NewTree(Body):
    base_tree: str | None = None  # without it, every other file is gone
    tree: list[NewEntry]


class NewCommit(Body):
    """GitHub also takes an author, and then does not sign the commit."""

    message: str
    tree: str
    parents: list[str]


class NewRef(Body):
    ref: str = Field(pattern="^refs/[^/]+/.+")
    sha: str


def _require(store: Store, sha: str, kind: str) -> None:
    if not store.holds(sha, kind):
        raise Refusal(422, f"Object does not exist: {sha} is not a {kind}")


@route("POST", "/git/blobs", needs="contents=write")
def create_blob(call: Call) -> Reply:
    content = base64.b64decode(call.body(NewBlob).content)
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
    return Entry(wanted.mode, sha, wanted.path)


@route("POST", "/git/commits", needs="contents=write")
def create_commit(call: Call) -> Reply:
    store, wanted = call.repo.store, call.body(NewCommit)
    _require(store, wanted.tree, "tree")
    for parent in wanted.parents:
        _require(store, parent, "commit")
    sha = store.commit_tree(wanted.tree, wanted.parents, call.login, wanted.message)
    return Reply(201, payloads.git_commit(store.commit(sha)))


@route("GET", "/git/commits/{sha}", needs="contents=read")
def get_commit(call: Call) -> Reply:
    store, sha = call.repo.store, call.parts["sha"]
    if not store.holds(sha, "commit"):
        raise not_found()
    return Reply(200, payloads.git_commit(store.commit(sha)))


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
