"""A request, a reply, and a refusal in the shape that GitHub gives one."""

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Request:
    method: str
    path: str  # percent-decoded
    query: dict[str, str]
    headers: dict[str, str]  # names in lower case
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body or b"{}")
        except ValueError:
            raise Refusal(400, "Problems parsing JSON") from None


@dataclass(frozen=True)
class Reply:
    status: int
    content: Any = None  # bytes are sent as they are, and anything else as JSON
    headers: dict[str, str] = field(default_factory=dict)


class Refusal(Exception):
    def __init__(
        self,
        status: int,
        message: str,
        errors: list[Any] | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        content = {"message": message, **({"errors": errors} if errors else {})}
        self.reply = Reply(status, content, headers or {})


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def invalid(resource: str, name: str, message: str) -> Refusal:
    error = {"resource": resource, "field": name, "code": "custom", "message": message}
    return Refusal(422, "Validation Failed", [error])
