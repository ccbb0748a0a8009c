"""Keep the engine's results in the repository's cache, between stages and between commands."""

from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter

from lemmabot.cache import Cache, content_key
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult

Result = TypeVar("Result", ProofsResult, SynthesisResult, ClaimsResult)
_KIND = "job-result"
_BASE64 = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
# A dataclass takes no configuration from its adapter, but a tuple that holds one does.
_ADAPTERS: dict[type, TypeAdapter[Any]] = {
    ProofsResult: TypeAdapter(tuple[ProofsResult]),
    ClaimsResult: TypeAdapter(tuple[ClaimsResult]),
    SynthesisResult: TypeAdapter(tuple[SynthesisResult], config=_BASE64),
}


async def save_result(store: Cache, key: str, result: Result) -> None:
    try:
        text = _ADAPTERS[type(result)].dump_json((result,)).decode()
    except ValueError:
        text = None  # it quotes bytes that are not text, so it will be computed again
    await store.put(_KIND, content_key(type(result).__name__, key), text)


async def saved_result(store: Cache, kind: type[Result], key: str) -> Result | None:
    text = await store.get(_KIND, content_key(kind.__name__, key))
    try:
        result: Result = _ADAPTERS[kind].validate_json(text or "")[0]
    except ValueError:
        return None
    return result
