"""Add lemmabot's server and hooks to a coding agent's project files, and keep what is there."""

import json
import re
from collections.abc import Callable, Mapping, MutableMapping
from enum import StrEnum
from typing import Any

import tomlkit

from lemmabot.errors import LemmabotError
from lemmabot.text import decode
from lemmabot.tree import Tree


class Host(StrEnum):
    CLAUDE = "claude"
    CURSOR = "cursor"
    CODEX = "codex"
    COPILOT = "copilot"


_HOOK, _SECONDS = "lemmabot hook", 600
_SERVER = {"command": "lemmabot", "args": ["mcp"]}
_RUN = {"type": "command", "command": _HOOK, "timeout": _SECONDS}
_START_AND_STOP: dict[str, Any] = {"SessionStart": [{"hooks": [_RUN]}], "Stop": [{"hooks": [_RUN]}]}
_AFTER_EDITS = {"PostToolUse": [{"matcher": "Edit|Write", "hooks": [_RUN]}]}
_CURSOR_SERVER = _SERVER | {"args": ["mcp", "${workspaceFolder}"]}
_CURSOR_RUN = {"command": _HOOK, "timeout": _SECONDS}
_CODEX_LIMITS = {"startup_timeout_sec": 30, "tool_timeout_sec": _SECONDS}

# Only Claude Code's edits name their file in a documented way, so only it gets `PostToolUse`.
SETTINGS: Mapping[Host, Mapping[str, Mapping[str, Any]]] = {
    Host.CLAUDE: {
        ".mcp.json": {"mcpServers": {"lemmabot": _SERVER}},
        ".claude/settings.json": {"hooks": _START_AND_STOP | _AFTER_EDITS},
    },
    Host.CURSOR: {
        ".cursor/mcp.json": {"mcpServers": {"lemmabot": _CURSOR_SERVER}},
        ".cursor/hooks.json": {
            "version": 1,
            "hooks": {"sessionStart": [_CURSOR_RUN], "stop": [_CURSOR_RUN]},
        },
    },
    Host.CODEX: {
        ".codex/config.toml": {"mcp_servers": {"lemmabot": _SERVER | _CODEX_LIMITS}},
        ".codex/hooks.json": {"hooks": _START_AND_STOP},
    },
    Host.COPILOT: {
        ".vscode/mcp.json": {"servers": {"lemmabot": {"type": "stdio", **_SERVER}}},
        # With these spellings of the events, Copilot sends what Claude Code does.
        ".github/hooks/lemmabot.json": {
            "version": 1,
            "hooks": {"SessionStart": [_RUN], "Stop": [_RUN]},
        },
    },
}


def with_lemmabot(tree: Tree, path: str, wanted: Mapping[str, Any]) -> bytes | None:
    """Return a settings file with `wanted` added, or None if it has all of that already."""
    text, encoding = decode(tree.read(path) or b"")
    newline, text = "\r\n" if "\r\n" in text else "\n", text.replace("\r\n", "\n")
    is_toml = path.endswith(".toml")
    write: Callable[[Any], str] = tomlkit.dumps if is_toml else _json_writer(text)
    try:
        settings = tomlkit.parse(text) if is_toml else json.loads(text.strip() or "{}")
        if not _add(settings, wanted):
            return None
    except (ValueError, TypeError) as error:
        raise LemmabotError(
            f"{path} cannot be edited without loss ({error}), so nothing was written. "
            f"Correct it, or add this by hand: {' '.join(write(wanted).split())}"
        ) from None
    return encoding.encode(write(settings).replace("\n", newline))


def _add(settings: object, wanted: Mapping[str, Any]) -> bool:
    """Add what is missing, and return whether anything was. An entry that a person tuned stays."""
    if not isinstance(settings, MutableMapping):
        raise TypeError(f"{next(iter(wanted))} has no table to go in")
    is_changed = False
    for key, value in wanted.items():
        if key not in settings:
            settings[key], is_changed = value, True
        elif isinstance(value, list):
            if not isinstance(settings[key], list):
                raise TypeError(f"{key} is not a list")
            if not re.search(r"lemmabot\W+(args\W+)?hook\b", json.dumps(settings[key])):
                settings[key], is_changed = [*settings[key], *value], True
        elif isinstance(value, dict) and key != "lemmabot":
            is_changed |= _add(settings[key], value)
    return is_changed


def _json_writer(original: str) -> Callable[[Any], str]:
    found = re.search(r'^[ \t]+(?=")', original, re.MULTILINE)
    indent = found[0] if found else "  "
    return lambda data: json.dumps(data, indent=indent, ensure_ascii=False) + "\n"
