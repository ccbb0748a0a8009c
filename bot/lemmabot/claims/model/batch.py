"""Ask a model about many items in one call, and trust only answers that match an item one to one.

Items go out as JSON, so nothing inside one can end it or start another. Their IDs are hashes, not
positions: a reply that slips by one cannot pass for the neighbour's answer.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict, create_model

from lemmabot.findings import Usage, stable_id
from lemmabot.llm import Effort, Failure, Model, Problem, Prompt
from lemmabot.resources import render

MOST_ITEMS = 60
MOST_CHARACTERS = 200_000
TRIES = 3


class ModelAnswer(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    id: str

    def is_complete(self) -> bool:
        return True


AnyAnswer = TypeVar("AnyAnswer", bound=ModelAnswer)
_Key = TypeVar("_Key")


@dataclass(frozen=True)
class BatchItem:
    fields: tuple[tuple[str, str], ...]
    definitions: tuple[str, ...] = ()
    """Dafny text that items share. Each is sent once a call."""

    @property
    def id(self) -> str:
        return stable_id(self.fields, self.definitions)


@dataclass(frozen=True)
class Question(Generic[AnyAnswer]):
    template: str
    answer: type[AnyAnswer]
    effort: Effort = "medium"
    max_tokens: int = 32_000
    remember: bool = False

    @property
    def instructions(self) -> str:
        return render(f"claims/{self.template}")


@dataclass
class Asker:
    """Keeps what a run's questions cost, and why any went unanswered."""

    model: Model
    usage: Usage = field(default_factory=Usage)
    failures: list[str] = field(default_factory=list)

    async def ask(
        self, name: str, question: Question[AnyAnswer], items: Mapping[_Key, BatchItem]
    ) -> dict[_Key, AnyAnswer]:
        """Ask the model `name`. An item with no answer is left out, and `failures` says why."""
        answers: dict[BatchItem, AnyAnswer] = {}
        waiting = [(batch, 1) for batch in _batches(list(dict.fromkeys(items.values())))]
        while waiting:
            batch, attempt = waiting.pop(0)
            reply = await self._ask_once(name, question, batch, attempt)
            if isinstance(reply, Failure):
                if reply.problem is Problem.TOO_LARGE and len(batch) > 1:
                    middle = len(batch) // 2
                    waiting += [(batch[:middle], attempt), (batch[middle:], attempt)]
                else:
                    self.failures.append(reply.message)
                continue
            answers |= reply
            missing = [item for item in batch if item not in reply]
            if missing and attempt < TRIES:
                waiting.append((missing, attempt + 1))
            elif missing:
                self.failures.append(
                    f"{name} left out or repeated some claims in {TRIES} replies. Try again."
                )
        return {key: answers[item] for key, item in items.items() if item in answers}

    async def _ask_once(
        self, name: str, question: Question[AnyAnswer], batch: Sequence[BatchItem], attempt: int
    ) -> Mapping[BatchItem, AnyAnswer] | Failure:
        schema = create_model("Answers", answers=(list[question.answer], ...))  # type: ignore[name-defined]
        prompt = Prompt(
            name,
            question.instructions,
            _as_json(batch),
            effort=question.effort,
            max_tokens=question.max_tokens,
            variant=str(attempt),
            remember=question.remember,
        )
        reply = await self.model.ask_for(schema, prompt)
        self.usage += reply.usage
        if isinstance(reply, Failure):
            return reply
        given: list[AnyAnswer] = dict(reply.value)["answers"]
        times = Counter(answer.id for answer in given)
        usable = {a.id: a for a in given if times[a.id] == 1 and a.is_complete()}
        return {item: usable[item.id] for item in batch if item.id in usable}


def _batches(items: Sequence[BatchItem]) -> Iterator[Sequence[BatchItem]]:
    batch: list[BatchItem] = []
    for item in items:
        if batch and (len(batch) == MOST_ITEMS or len(_as_json([*batch, item])) > MOST_CHARACTERS):
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch


def _as_json(batch: Sequence[BatchItem]) -> str:
    texts = dict.fromkeys(text for item in batch for text in item.definitions)
    labels = {text: f"D{number}" for number, text in enumerate(texts, 1)}
    items: list[dict[str, object]] = [{"id": item.id, **dict(item.fields)} for item in batch]
    for entry, item in zip(items, batch, strict=True):
        if item.definitions:
            entry["uses"] = [labels[text] for text in item.definitions]
    shared = {"definitions": {label: text for text, label in labels.items()}} if labels else {}
    return json.dumps({**shared, "items": items}, indent=1, ensure_ascii=False)
