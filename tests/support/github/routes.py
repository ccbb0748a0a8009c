"""The API's routes that the demo's story never reaches. Importing this registers them."""

from lemmabot.demo.github import payloads
from lemmabot.demo.github.wire import Reply
from lemmabot.demo.http.rest.routing import found, route


@route("GET", "", needs="metadata=read")
def get_repository(call):
    return Reply(200, payloads.repository(call.repo))


@route("GET", "/git/ref/{ref}", needs="contents=read")
def get_ref(call):
    ref = f"refs/{call.parts['ref']}"
    return Reply(200, payloads.ref(ref, found(call.repo.store.refs.get(ref))))


@route("GET", "/check-runs/{id}", needs="checks=read")
def get_run(call):
    return Reply(200, payloads.check_run(call.pick(call.repo.check_runs)))
