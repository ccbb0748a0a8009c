"""Signed webhooks, sent as GitHub sends them: once, with ten seconds to answer, never retried."""

import hmac
import http.client
import json
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from lemmabot.demo.github.records import Delivery, Installation, Json

SECONDS_TO_ANSWER = 10


class Webhooks:
    def __init__(self) -> None:
        self.deliveries: list[Delivery] = []
        self._sender = ThreadPoolExecutor(1)  # one thread, so that events go out in order
        self._diverted_to: list[Delivery] | None = None

    def close(self) -> None:
        self._sender.shutdown()

    def emit(self, installation: Installation, event: str, payload: Json) -> None:
        """Queue an event for the installation's App."""
        payload = {"installation": {"id": installation.id}, **payload}
        delivery = Delivery(installation.app, str(uuid.uuid4()), event, payload)
        if self._diverted_to is None:
            self._sender.submit(self.send, delivery)
        else:
            self._diverted_to.append(delivery)

    def redeliver(self, delivery: Delivery) -> None:
        self._sender.submit(self.send, delivery)

    def wait(self) -> None:
        """Return once every event that is queued by now has been answered, or has failed."""
        self._sender.submit(lambda: None).result()

    def send(self, delivery: Delivery) -> Delivery:
        """Make one attempt now, under the event's GUID, and return that attempt."""
        again = any(earlier.guid == delivery.guid for earlier in self.deliveries)
        attempt = Delivery(delivery.app, delivery.guid, delivery.event, delivery.payload, again)
        attempt.status_code = _post(attempt)
        self.deliveries.append(attempt)
        return attempt

    @contextmanager
    def held(self) -> Iterator[list[Delivery]]:
        """Keep back the events of this block, to be sent late, in another order or never."""
        self._diverted_to = held = list[Delivery]()
        try:
            yield held
        finally:
            self._diverted_to = None


def _post(delivery: Delivery) -> int:
    if delivery.app.webhook_url is None:
        return 0
    url = urlsplit(delivery.app.webhook_url)
    body = json.dumps(delivery.payload).encode()
    signature = hmac.new(delivery.app.webhook_secret.encode(), body, "sha256").hexdigest()
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Event": delivery.event,
        "X-GitHub-Delivery": delivery.guid,
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    try:
        with closing(http.client.HTTPConnection(url.netloc, timeout=SECONDS_TO_ANSWER)) as link:
            link.request("POST", url.path, body, headers)
            reply = link.getresponse()
            reply.read()
            return reply.status
    except (OSError, http.client.HTTPException):
        return 0
