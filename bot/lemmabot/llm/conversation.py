"""The parts of a conversation in which a model calls tools."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import RootModel


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Mapping[str, Any]
    """The JSON schema of its arguments."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: object
    """As the model wrote them. Nothing has checked them."""


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str
    is_error: bool = False


class Turn(RootModel[list[dict[str, Any]]]):
    """The blocks of one reply. They go back unchanged, or the vendor refuses its own thinking."""

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.root if block["type"] == "text")

    @property
    def calls(self) -> list[ToolCall]:
        used = (block for block in self.root if block["type"] == "tool_use")
        return [ToolCall(block["id"], block["name"], block["input"]) for block in used]


@dataclass(frozen=True)
class Round:
    """A model's turn, and what it was told in return."""

    turn: Turn
    results: tuple[ToolResult, ...]
    """One for each of its calls."""
    text: str
