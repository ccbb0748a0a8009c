"""Fetching over git's smart HTTP protocol, answered by the real `git upload-pack`."""

import base64
import gzip
import re

from lemmabot.demo.github import auth
from lemmabot.demo.github.gitstore import GitRefused
from lemmabot.demo.github.records import Repo
from lemmabot.demo.github.wire import Refusal, Reply, Request, not_found
from lemmabot.demo.github.world import World

GIT_PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")


def serve_git(world: World, request: Request, full_name: str, endpoint: str) -> Reply:
    with world.lock:
        repo = _readable_repository(world, request, full_name)
    if request.query.get("service", endpoint) != "git-upload-pack":
        raise Refusal(403, "The stand-in takes no pushes")
    protocol = request.headers.get("git-protocol", "")
    command = ("upload-pack", "--stateless-rpc", ".")
    if endpoint == "info/refs":
        banner = b"" if "version=2" in protocol else b"001e# service=git-upload-pack\n0000"
        refs = repo.store.git(*command, "--advertise-refs", GIT_PROTOCOL=protocol)
        return Reply(200, banner + refs, _content_type("advertisement"))
    zipped = request.headers.get("content-encoding") == "gzip"
    wanted = gzip.decompress(request.body) if zipped else request.body
    try:
        pack = repo.store.git(*command, stdin=wanted, GIT_PROTOCOL=protocol)
    except GitRefused as refusal:
        line = f"ERR {str(refusal).removeprefix('fatal: git ')}".encode()
        pack = b"%04x%b" % (len(line) + 4, line)
    return Reply(200, pack, _content_type("result"))


def _content_type(kind: str) -> dict[str, str]:
    return {"Content-Type": f"application/x-git-upload-pack-{kind}"}


def _readable_repository(world: World, request: Request, full_name: str) -> Repo:
    repo = world.repositories.get(full_name)
    if "authorization" not in request.headers:
        if repo and not repo.private:
            return repo
        raise Refusal(401, "Requires authentication", headers={"WWW-Authenticate": "Basic"})
    _, _, password = base64.b64decode(auth.credential(request, "basic")).decode().partition(":")
    token = auth.token_named(world, password)
    if repo is None:
        raise not_found()
    auth.require(token, repo, "contents=read")
    return repo
