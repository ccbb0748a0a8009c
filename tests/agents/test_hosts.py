"""`lemmabot init --agent`, and the plugin that holds the same settings."""

import json
import tomllib
from pathlib import Path

import pytest

from lemmabot.agents.hosts import SETTINGS, Host
from lemmabot.cli import main
from tests.support.dafny import write_tree

ROOT = Path(__file__).parents[2]


def init(*hosts):
    with pytest.raises(SystemExit) as ending:
        main(["init", *(f"--agent={host}" for host in hosts)])
    return ending.value.code


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize("host", Host)
def test_it_writes_the_server_and_the_hooks_and_a_second_run_changes_nothing(project, host):
    assert init(host) == 0
    written = files(project)

    read = {
        p: (tomllib if p.endswith("toml") else json).loads(t.decode()) for p, t in written.items()
    }
    assert read == SETTINGS[host]
    assert (init(host), files(project)) == (0, written)


def test_what_is_there_is_kept_as_it_was_saved(project):
    theirs = {"hooks": [{"type": "command", "command": "make fmt # café"}]}
    settings = json.dumps({"model": "x", "hooks": {"Stop": [theirs]}}, indent="\t")
    toml = b"# Mine.\nmodel = 'x'\n\n[mcp_servers.docs] # Keep.\ncommand = 'docs'\n"
    tuned = b'{"mcpServers": {"lemmabot": {"command": ".venv/bin/lemmabot", "args": ["mcp"]}}}'
    saved = settings.replace("\n", "\r\n").encode("utf-8-sig")
    write_tree(
        project, {".claude/settings.json": saved, ".codex/config.toml": toml, ".mcp.json": tuned}
    )

    assert init("claude", "codex") == 0

    now = files(project)
    assert now[".claude/settings.json"].startswith(b'\xef\xbb\xbf{\r\n\t"model": "x",\r\n')
    kept, ours = json.loads(now[".claude/settings.json"])["hooks"]["Stop"]
    assert (kept, ours["hooks"][0]["command"]) == (theirs, "lemmabot hook")
    assert now[".codex/config.toml"].startswith(toml)
    assert set(tomllib.loads(now[".codex/config.toml"].decode())["mcp_servers"]) == {
        "docs",
        "lemmabot",
    }
    assert now[".mcp.json"] == tuned


@pytest.mark.parametrize("text", ["{ // Mine.\n}", "[]", '{"hooks": 1}', '{"hooks": {"Stop": {}}}'])
def test_a_file_that_cannot_be_edited_stops_it_before_any_is_written(project, capsys, text):
    write_tree(project, {".claude/settings.json": text})

    assert init("claude") == 2

    assert files(project) == {".claude/settings.json": text.encode()}
    assert "add this by hand" in capsys.readouterr().err


def test_the_plugin_has_the_settings_that_init_writes():
    (listed,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    plugin = files(ROOT / listed["source"])

    assert json.loads(plugin[".claude-plugin/plugin.json"])["name"] == listed["name"]
    assert json.loads(plugin[".mcp.json"]) == SETTINGS[Host.CLAUDE][".mcp.json"]
    assert json.loads(plugin["hooks/hooks.json"]) == SETTINGS[Host.CLAUDE][".claude/settings.json"]
