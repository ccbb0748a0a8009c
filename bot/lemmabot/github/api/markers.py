"""What lemmabot writes into GitHub in order to recognise its own work later.

GitHub is the only record: a lost database loses nothing. Anyone with write permission can edit
the bot's comments, so what a verdict rests on is signed. Only the App can write a check's tag.
"""

import base64
import hmac
import json
import re
from dataclasses import dataclass
from typing import Any

RECEIPT = "receipt"

_CHECK_TAG = re.compile(r"v[12]:(\d*):(\w*):(\w*):([0-9a-f]*)(?::(\w+))?", re.ASCII)
_MARKER = re.compile(r"<!-- lemmabot:v1 (\w+) ([\w.=-]+) -->\r?\n", re.ASCII)


@dataclass(frozen=True)
class CheckTag:
    """A check run's `external_id`."""

    number: int | None
    revision: str
    job: str
    offered_sha: str = ""
    held: str = ""
    """The passing conclusion that waits for another pull request. Version 2 added it."""

    def __str__(self) -> str:
        fields = f"{self.number or ''}:{self.revision}:{self.job}:{self.offered_sha}"
        return f"v2:{fields}:{self.held}" if self.held else f"v1:{fields}"

    @staticmethod
    def read(external_id: str | None) -> "CheckTag | None":
        found = _CHECK_TAG.fullmatch(external_id or "")
        if found is None:
            return None
        return CheckTag(int(found[1]) if found[1] else None, *found.groups("")[1:])


def marker(kind: str, value: str) -> str:
    """A hidden line for the very top of a comment."""
    return f"<!-- lemmabot:v1 {kind} {value} -->\n"


def markers(body: str, kind: str) -> list[str]:
    """Values of the markers that open a comment. One further down may be quoted text."""
    values, position = [], 0
    while found := _MARKER.match(body, position):
        if found[1] == kind:
            values.append(found[2])
        position = found.end()
    return values


def signed(key: bytes, value: Any) -> str:
    payload = base64.urlsafe_b64encode(json.dumps(value, ensure_ascii=False).encode()).decode()
    return f"{payload}.{_signature(key, payload)}"


def verified(key: bytes, text: str) -> Any | None:
    """The value that `signed` was given, or None if we did not sign this."""
    payload, _, signature = text.partition(".")
    if not hmac.compare_digest(signature, _signature(key, payload)):
        return None
    return json.loads(base64.urlsafe_b64decode(payload))


def _signature(key: bytes, payload: str) -> str:
    return hmac.new(key, payload.encode(), "sha256").hexdigest()
