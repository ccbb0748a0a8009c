"""The JSON that a coding agent's host sends to a hook, and the JSON that it obeys.

Codex and Copilot use Claude Code's format. Cursor has other names for the same things.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from lemmabot.errors import LemmabotError
from lemmabot.text import read_prose

_CURSOR_EVENTS = {"sessionStart": "SessionStart", "stop": "Stop"}


@dataclass(frozen=True)
class Event:
    name: str
    session_id: str
    folder: Path
    is_resumed: bool = False
    edited_file: Path | None = None
    is_from_cursor: bool = False


@dataclass(frozen=True)
class Reply:
    to_agent: str = ""
    """At `Stop`, this sends the agent back to work."""
    to_person: str = ""


def read_event(raw: bytes) -> Event:
    """Raises LemmabotError if the bytes are not a hook's input."""
    try:
        data = json.loads(read_prose(raw))
        name = data["hook_event_name"]
        session_id = data.get("conversation_id") or data["session_id"]
        folder = Path(data.get("cwd") or next(iter(data.get("workspace_roots", ())), "."))
        tool = data.get("tool_input")
        edited = tool.get("file_path") if isinstance(tool, dict) else None
        # Cursor also calls its stop hook when the person interrupts.
        is_interrupted = name == "stop" and data.get("status", "completed") != "completed"
        return Event(
            "" if is_interrupted else _CURSOR_EVENTS.get(name, name),
            str(session_id),
            folder,
            data.get("source") in ("resume", "compact"),
            (folder / edited).resolve() if edited else None,
            name in _CURSOR_EVENTS,
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        raise LemmabotError(
            "Standard input is not a hook's JSON, with `hook_event_name` and `session_id`. "
            "Set the hook up with `lemmabot init --agent`."
        ) from None


def written(reply: Reply, event: Event | None) -> dict[str, object]:
    """Return what to print. An empty object lets the agent go on, in every host."""
    found: dict[str, object] = {"systemMessage": reply.to_person} if reply.to_person else {}
    if event is None or not reply.to_agent:
        return found
    if event.is_from_cursor:
        return found | {"followup_message": reply.to_agent}
    if event.name == "Stop":
        return found | {"decision": "block", "reason": reply.to_agent}
    context = {"hookEventName": event.name, "additionalContext": reply.to_agent}
    return found | {"hookSpecificOutput": context}
