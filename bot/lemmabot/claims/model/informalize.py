"""Pass 1: turn a contract into English without showing the model what it was meant to say.

A reader who has seen the requirement tends to find it in the lemma. So the only input here is a
BlindContract, and this module imports nothing that holds a requirement.

The result is one model's reading. It can raise a dispute; it proves nothing.
"""

from collections.abc import Sequence

from lemmabot.cache import Cache, content_key
from lemmabot.claims.blind import BlindContract
from lemmabot.claims.model.batch import Asker, BatchItem, ModelAnswer, Question

CACHE_KIND = "claim-reading"


class Reading(ModelAnswer):
    english: str

    def is_complete(self) -> bool:
        return bool(self.english)


INFORMALIZE = Question("informalize.md", Reading, max_tokens=24_000)


async def informalize(
    asker: Asker, cache: Cache, model_name: str, contracts: Sequence[BlindContract]
) -> dict[BlindContract, str]:
    """Return each contract in English, but for those that the model did not answer for."""

    def key(contract: BlindContract) -> str:
        return content_key(model_name, INFORMALIZE.instructions, contract.key)

    readings: dict[BlindContract, str] = {}
    unread: dict[BlindContract, BatchItem] = {}
    for contract in contracts:
        if isinstance(stored := await cache.get(CACHE_KIND, key(contract)), str):
            readings[contract] = stored
        else:
            unread[contract] = BatchItem((("contract", contract.text),), contract.definitions)
    for contract, answer in (await asker.ask(model_name, INFORMALIZE, unread)).items():
        readings[contract] = answer.english
        await cache.put(CACHE_KIND, key(contract), answer.english)
    return readings
