"""Recover the webhooks that were sent while nobody listened. GitHub never resends by itself."""

import contextlib
from collections import defaultdict
from datetime import datetime

from lemmabot.github.api.client import Client, Refused
from lemmabot.github.api.webhooks import Json

MAX_REDELIVERIES = 3


async def redeliver_missed(client: Client, since: datetime) -> int:
    """Ask again for each event that no attempt has delivered, oldest first."""
    attempts: dict[str, list[Json]] = defaultdict(list)
    # The `status=failure` filter may leave out timeouts, so all are listed, newest first.
    async for page in client.pages("/app/hook/deliveries"):
        recent = [d for d in page if datetime.fromisoformat(d["delivered_at"]) >= since]
        for delivery in recent:
            attempts[delivery["guid"]].append(delivery)
        if len(recent) < len(page):
            break
    asked = 0
    for tries in reversed(attempts.values()):
        delivered = any(200 <= (attempt["status_code"] or 0) < 300 for attempt in tries)
        if delivered or sum(bool(attempt["redelivery"]) for attempt in tries) >= MAX_REDELIVERIES:
            continue
        with contextlib.suppress(Refused):  # too old to resend
            await client.write("POST", f"/app/hook/deliveries/{tries[-1]['id']}/attempts", {})
            asked += 1
    return asked
