"""The three routes. The webhook checks the signature, stores the event and answers; no more.

GitHub sends a delivery once, so 202 is given only after the database has it.
"""

import asyncio
import json
import re
from collections.abc import Callable

import sqlalchemy as sa
import structlog
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from lemmabot import __version__
from lemmabot.github.api.webhooks import Event, MalformedEvent, parse_event, signature_matches
from lemmabot.service import metrics
from lemmabot.service.jobs import queues, workflows
from lemmabot.service.jobs.steps import log_fields
from lemmabot.service.settings import OperatorSettings
from lemmabot.service.storage.database import Database, urgently
from lemmabot.service.storage.spending import spent_today

MAX_BODY_BYTES = 25 * 1024 * 1024
DATABASE_SECONDS = 8
"""GitHub waits ten seconds. DBOS would wait for a lost database for ever."""

_SMALL_BODY_BYTES = 256 * 1024
_DATABASE_DOWN = (TimeoutError, sa.exc.SQLAlchemyError)

log = structlog.get_logger(__name__)


class RefusedRequest(Exception):
    def __init__(self, status: int, result: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.result = result


def build_app(
    settings: OperatorSettings,
    database: Database,
    has_recovered: Callable[[], bool],
    *,
    webhooks: bool,
) -> Starlette:
    async def webhook(request: Request) -> Response:
        with metrics.webhook_seconds.time():
            try:
                status, body = 202, {"result": await _receive(request, settings)}
            except RefusedRequest as refusal:
                status, body = refusal.status, {"result": refusal.result, "message": str(refusal)}
                log.warning("delivery refused", status=status, cause=str(refusal))
        metrics.deliveries.labels(body["result"]).inc()
        return JSONResponse(body, status)

    async def health(_: Request) -> Response:
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                await urgently(database.prove_writable)
                idle = has_recovered() and await queues.is_empty()
        except _DATABASE_DOWN:
            return JSONResponse({"status": "no database", "version": __version__}, 503)
        return JSONResponse({"status": "ok", "version": __version__, "idle": idle})

    async def measurements(_: Request) -> Response:
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                for (queue, state), count in (await queues.depths()).items():
                    metrics.queue_depth.labels(queue, state).set(count)
                metrics.spent_today.set(await spent_today(database))
        except _DATABASE_DOWN:
            log.warning("the gauges are out of date: the database does not answer")
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    routes = [Route("/healthz", health), Route("/metrics", measurements)]
    if webhooks:
        routes.append(Route("/webhook", webhook, methods=["POST"]))
    return Starlette(routes=routes)


async def _receive(request: Request, settings: OperatorSettings) -> str:
    body = await _read_body(request)
    if len(body) <= _SMALL_BODY_BYTES:
        event = _event_in(body, request, settings)
    else:
        event = await asyncio.to_thread(_event_in, body, request, settings)
    if event is None:
        return "ignored"
    if not settings.serves(event.account):
        log.info("account not served", account=event.account, **log_fields(event))
        return "not_served"
    try:
        async with asyncio.timeout(DATABASE_SECONDS):
            await urgently(lambda: workflows.submit(event))
    except _DATABASE_DOWN:
        message = "The database does not answer. The delivery will be asked for again."
        raise RefusedRequest(503, "not_stored", message) from None
    log.info("delivery stored", kind=event.kind.value, **log_fields(event))
    return "stored"


async def _read_body(request: Request) -> bytes:
    too_large = RefusedRequest(
        413, "too_large", "The body is larger than the 25 MB that GitHub sends."
    )
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise too_large
    except ClientDisconnect:
        raise RefusedRequest(
            400, "malformed", "The sender hung up before the end of the body."
        ) from None
    return bytes(body)


def _event_in(body: bytes, request: Request, settings: OperatorSettings) -> Event | None:
    secret = settings.webhook_secret.get_secret_value()
    if not signature_matches(secret, body, request.headers.get("x-hub-signature-256")):
        message = "The signature is wrong. The App's secret and LEMMABOT_WEBHOOK_SECRET must match."
        raise RefusedRequest(401, "bad_signature", message)
    name = request.headers.get("x-github-event")
    delivery = request.headers.get("x-github-delivery", "")
    if not name or not re.fullmatch(r"[\w-]{1,100}", delivery, re.ASCII):
        raise RefusedRequest(400, "malformed", "X-GitHub-Event or X-GitHub-Delivery is missing.")
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        message = "The body is not a JSON object. Set the webhook's content type to JSON."
        raise RefusedRequest(400, "malformed", message)
    try:
        return parse_event(name, payload, delivery)
    except MalformedEvent as error:
        raise RefusedRequest(400, "malformed", str(error)) from None
