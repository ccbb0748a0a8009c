import io
import json
import sys

import pytest

from lemmabot.cli import main


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty folder to work in, with the cache outside it."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("LEMMABOT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return tmp_path / "project"


@pytest.fixture
def hook(project, monkeypatch, capsys):
    """Send the hook an event as Claude Code writes it, or raw bytes, and return its answer."""

    def send(event, *flags, **fields):
        common = {
            "session_id": "5b1f0c9e",
            "transcript_path": "/nowhere/5b1f0c9e.jsonl",
            "cwd": str(project),
            "permission_mode": "default",
            "hook_event_name": event,
        }
        raw = event if isinstance(event, bytes) else json.dumps(common | fields).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
        with pytest.raises(SystemExit) as ending:
            main(["hook", *flags])
        assert ending.value.code == 0
        return json.loads(capsys.readouterr().out or "{}")

    return send
