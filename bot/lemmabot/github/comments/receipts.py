"""Receipts: the signed record, in an answer to `accept`, that a finding was accepted.

A receipt counts only in the comment that it was posted in, and only while every version of that
comment holds it. So an acceptance that was withdrawn stays withdrawn, whoever pastes it back.
"""

from collections.abc import Sequence

from lemmabot.findings import Acceptance
from lemmabot.github.api.client import Client
from lemmabot.github.api.markers import RECEIPT, marker, markers, signed, verified
from lemmabot.github.api.webhooks import Json

_EDITS = """
query($id: ID!) {
  node(id: $id) {
    ... on IssueComment { userContentEdits(first: 100) { totalCount nodes { diff deletedAt } } }
  }
}
"""


def receipt_for(client: Client, number: int, accepted: Acceptance) -> str:
    receipt = {
        "for": [client.repository.id, number],
        "id": accepted.id,
        "by": accepted.by,
        "why": accepted.reason,
    }
    return marker(RECEIPT, signed(client.app.signing_key, receipt))


async def acceptances_in(
    client: Client, number: int, comments: Sequence[Json]
) -> dict[str, Acceptance]:
    """Return the acceptances in force, given the bot's own comments on a pull request."""
    found: dict[str, Acceptance] = {}
    for comment in comments:
        texts = markers(comment["body"], RECEIPT)
        earlier = await _earlier_versions(client, comment) if texts else []
        for text in texts:
            receipt = verified(client.app.signing_key, text)
            is_original = all(text in markers(version, RECEIPT) for version in earlier)
            # A receipt copied from another pull request is signed, but not for this one.
            if receipt and is_original and receipt["for"] == [client.repository.id, number]:
                found[receipt["id"]] = Acceptance(receipt["id"], receipt["by"], receipt["why"])
    return found


async def _earlier_versions(client: Client, comment: Json) -> list[str]:
    """Return a comment's history. A version that was deleted or is not listed is empty."""
    if comment["updated_at"] == comment["created_at"]:
        return []
    edits = (await client.graphql(_EDITS, {"id": comment["node_id"]}))["node"]["userContentEdits"]
    versions = ["" if edit["deletedAt"] else edit["diff"] or "" for edit in edits["nodes"]]
    return versions + [""] * (edits["totalCount"] > len(versions))
