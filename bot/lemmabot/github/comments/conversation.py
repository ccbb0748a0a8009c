"""The bot's comments on a pull request: one report, and one answer to each command.

A comment is ours by its author and its marker together, since anyone can copy a marker.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from lemmabot.findings import Acceptance
from lemmabot.github.api.client import Client, Refused
from lemmabot.github.api.markers import marker, markers
from lemmabot.github.api.webhooks import Asking, Json
from lemmabot.github.comments.receipts import acceptances_in, receipt_for


@dataclass
class Conversation:
    client: Client
    number: int
    ours: list[Json]

    @classmethod
    async def read(cls, client: Client, number: int) -> "Conversation":
        conversation = cls(client, number, [])
        await conversation._refresh()
        return conversation

    @property
    def report(self) -> Json | None:
        return self._find("report")

    @property
    def reported_revision(self) -> str | None:
        return markers(self.report["body"], "report")[0] if self.report else None

    async def acceptances(self) -> dict[str, Acceptance]:
        return await acceptances_in(self.client, self.number, self.ours)

    def has_answered(self, asking: Asking) -> bool:
        return self._find("answer", asking.key) is not None

    async def show_report(self, revision: str, markdown: str) -> None:
        body = marker("report", revision) + markdown
        if self.report is None:
            await self._post(body, "report", None)
        elif self.report["body"].strip() != body.strip():
            try:
                await self.client.write(
                    "PATCH", f"/issues/comments/{self.report['id']}", {"body": body}
                )
            except Refused as refusal:
                if refusal.status != 404:
                    raise
                self.ours.remove(self.report)
                await self._post(body, "report", None)

    async def answer(
        self, asking: Asking, paragraphs: Sequence[str], accepted: Sequence[Acceptance] = ()
    ) -> None:
        if self.has_answered(asking):
            return
        hidden = marker("answer", asking.key) + "".join(
            receipt_for(self.client, self.number, each) for each in accepted
        )
        text = "\n\n".join(dict.fromkeys(paragraphs))
        await self._post(f"{hidden}@{asking.by} {text}", "answer", asking.key)

    async def _post(self, body: str, kind: str, value: str | None) -> None:
        async def stored() -> Json | None:
            await self._refresh()
            return self._find(kind, value)

        path = f"/issues/{self.number}/comments"
        comment = await self.client.write("POST", path, {"body": body}, stored)
        if comment not in self.ours:
            self.ours.append(comment)

    async def _refresh(self) -> None:
        login = (await self.client.identity()).login
        comments = await self.client.every(f"/issues/{self.number}/comments")
        self.ours = [c for c in comments if (c.get("user") or {}).get("login") == login]

    def _find(self, kind: str, value: str | None = None) -> Json | None:
        for comment in self.ours:
            values = markers(comment["body"], kind)
            if values and value in (None, values[0]):
                return comment
        return None


async def acknowledge(client: Client, asking: Asking) -> None:
    if asking.comment_id is not None:
        # The comment may be deleted, or the conversation locked. The command stands all the same.
        with contextlib.suppress(Refused):
            place = "pulls" if asking.in_thread else "issues"
            path = f"/{place}/comments/{asking.comment_id}/reactions"
            await client.write("POST", path, {"content": "eyes"})
