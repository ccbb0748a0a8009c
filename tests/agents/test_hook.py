"""`lemmabot hook`, fed what a host sends."""

import json
from pathlib import Path

import pytest

from lemmabot import pipeline
from tests.support.checkout import commit, git
from tests.support.dafny import write_tree
from tests.support.processes import living, needs_proc

HONEST = "lemma Grows(x: int)\n  requires x > 0\n  ensures x + x > x\n{\n}\n"
ASSUMING = HONEST.replace("{\n", "{\n  assume false;\n")


def edit(hook, path, text):
    Path(path).write_text(text)
    answer = hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(Path.cwd() / path)})
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.fixture
def no_dafny(monkeypatch):
    """A check then ends as "could not run", which shows that it was tried."""
    monkeypatch.setenv("LEMMABOT_DAFNY", "/nowhere/dafny")


def was_checked(answer):
    return "could not check" in answer.get("systemMessage", "") and "decision" not in answer


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        (ASSUMING, "a.dfy:5: In Grows, `assume false`"),
        (
            HONEST.replace("x > x", "x >= x"),
            "loses `ensures x + x > x`, and gains `ensures x + x >=",
        ),
        (HONEST.replace("{\n}", ""), "Grows has no body"),
        (HONEST.replace("x: int", "x: nat"), "has another signature"),
        ("", "Grows is gone"),
    ],
)
def test_an_edit_gets_a_remark_once(hook, no_dafny, text, remark):
    commit({"a.dfy": HONEST})
    hook("SessionStart", source="startup")

    assert remark in edit(hook, "a.dfy", text)
    assert edit(hook, "a.dfy", text + "// More.\n") == ""


def test_proof_text_and_what_was_there_at_the_start_get_no_remark(hook, project):
    commit({"a.dfy": HONEST})
    write_tree(project, {"a.dfy": ASSUMING})
    hook("SessionStart")

    assert edit(hook, "a.dfy", ASSUMING.replace("}", "  assert true;\n}").replace(" + ", "+")) == ""
    assert edit(hook, "notes.md", "assume false;") == ""
    assert edit(hook, "../outside.dfy", ASSUMING) == ""


def test_only_what_was_edited_gets_a_remark(hook):
    modules = "module A { lemma L() ensures 1 > 0 {} }\nmodule B { lemma L() ensures 1 > 0 {} }\n"
    commit({"a.dfy": ASSUMING + modules})
    hook("SessionStart")

    remarks = edit(hook, "a.dfy", ASSUMING + modules.replace("1 > 0", "true", 1)).splitlines()

    assert remarks[1:-1] == [
        "- a.dfy:7: The contract of A.L loses `ensures 1 > 0`, and gains `ensures true`."
    ]


def test_an_edited_definition_gets_a_remark(hook):
    commit({"a.dfy": "predicate Even(x: int) { x % 2 == 0 }"})
    hook("SessionStart")

    assert "definition of Even" in edit(hook, "a.dfy", "predicate Even(x: int) { true }")


def test_it_does_nothing_if_no_dafny_changed(hook, project, no_dafny):
    commit({"a.dfy": HONEST, "Cargo.toml": "[package]"})
    write_tree(project, {"a.dfy": ASSUMING, "b.dfy": "not yet added"})
    hook("SessionStart")
    commit({"Cargo.toml": "[package]\nname = 'b'", "README.md": "Words."})

    assert hook("Stop", stop_hook_active=False) == {}
    assert git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    "resumed", [{"source": "compact"}, {"source": "resume", "session_id": "another"}]
)
def test_neither_a_commit_nor_resuming_moves_the_start(hook, no_dafny, resumed):
    commit({"a.dfy": HONEST})
    hook("SessionStart", source="startup")
    commit({"a.dfy": HONEST.replace("x + x", "2 * x")})
    hook("SessionStart", **resumed)

    assert was_checked(hook("Stop", **resumed))


def test_a_file_that_git_ignores_is_watched_if_it_is_included(hook, project, no_dafny):
    commit({"a.dfy": 'include "b.dfy"', "b.dfy": HONEST, ".gitignore": "b.dfy"})
    hook("SessionStart")
    assert hook("Stop") == {}
    write_tree(project, {"b.dfy": HONEST.replace("x + x", "2 * x")})

    assert was_checked(hook("Stop"))


def test_a_file_that_git_ignores_is_watched_if_the_agent_wrote_it(hook, project, no_dafny):
    commit({"a.dfy": HONEST, ".gitignore": "b.dfy\nother"})
    hook("SessionStart")
    git("init", "other")
    edit(hook, "other/c.dfy", HONEST)
    assert hook("Stop") == {}

    edit(hook, "b.dfy", HONEST)
    assert was_checked(hook("Stop"))


def test_a_damaged_repository_hides_no_edit(hook, project, no_dafny):
    commit({"a.dfy": HONEST})
    hook("SessionStart")
    (project / ".git/index").write_text("Junk.")
    assert hook("Stop") == {}

    write_tree(project, {"a.dfy": HONEST.replace("x + x", "2 * x")})
    assert "/nowhere/dafny" in hook("Stop")["systemMessage"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.dfy": 'include "../axioms.dfy"\n' + HONEST}, "outside the checkout"),
        ({"a.dfy": 'include "axioms.txt"\n' + HONEST, "axioms.txt": ""}, "is refused"),
        ({"dfyconfig.toml": "[[["}, "not valid TOML"),
        ({"a.dfy": HONEST + "/" * 2**22}, "larger than the limit"),
        ({"a.dfy": f"const c := {'(' * 300}1{')' * 300}"}, "nest deeper"),
    ],
)
def test_an_edit_that_stops_the_check_blocks_three_times(hook, project, no_dafny, files, cause):
    commit({"a.dfy": HONEST})
    hook("SessionStart")
    write_tree(project, files)

    answers = [hook("Stop") for _ in range(4)]

    assert [answer.get("decision") for answer in answers] == ["block"] * 3 + [None]
    assert cause in answers[0]["reason"]
    assert cause in answers[3]["systemMessage"]


def test_a_folder_that_is_no_repository_is_guarded_too(hook, project, no_dafny):
    write_tree(project, {"src/a.dfy": HONEST})
    hook("SessionStart")
    assert hook("Stop") == {}

    assert "`assume false`" in edit(hook, "src/a.dfy", ASSUMING)
    write_tree(project, {"src/a.dfy": HONEST.replace("x + x", "2 * x")})
    assert was_checked(hook("Stop", cwd=str(project.parent)))


def test_a_session_whose_start_was_missed_is_compared_with_the_last_commit(hook, no_dafny):
    commit({"a.dfy": HONEST})
    assert hook("Stop", session_id="clean") == {}

    assert "`assume false`" in edit(hook, "a.dfy", ASSUMING)


@pytest.mark.parametrize("raw", [b"", b"{", b"[]", b"{}", b'"Stop"', b"\xff\xfe\x00", b"[" * 9999])
def test_malformed_input_blocks_nothing_and_is_told(hook, raw):
    answer = hook(raw)

    assert "not a hook's JSON" in answer.pop("systemMessage")
    assert answer == {}


def test_an_event_that_it_does_not_know_is_passed_over(hook):
    assert hook("Notification", message="Waiting") == {}


def test_a_crash_lets_the_agent_stop_and_is_told(hook, monkeypatch):
    commit({"a.dfy": HONEST})
    hook("SessionStart")
    commit({"a.dfy": ASSUMING})
    monkeypatch.setattr(pipeline, "check_proofs", lambda *_: 1 / 0)

    answer = hook("Stop")

    assert was_checked(answer)
    assert "ZeroDivisionError" in answer["systemMessage"]


def test_a_cache_that_cannot_be_written_is_told_at_the_start(hook, tmp_path):
    (tmp_path / "cache").write_text("A file, and no folder.")

    assert "LEMMABOT_CACHE_DIR" in hook("SessionStart")["systemMessage"]


@needs_proc
def test_it_keeps_its_own_deadline_and_does_not_wait_twice(hook, tmp_path, monkeypatch):
    (tmp_path / "dafny").write_text(f"#!/bin/sh\necho $$ >> {tmp_path}/started\nexec sleep 300\n")
    (tmp_path / "dafny").chmod(0o755)
    monkeypatch.setenv("LEMMABOT_DAFNY", str(tmp_path / "dafny"))
    monkeypatch.setenv("LEMMABOT_SANDBOX", "off")
    commit({"a.dfy": HONEST})
    hook("SessionStart")
    commit({"a.dfy": ASSUMING})

    answer = hook("Stop", "--timeout", "4")

    assert was_checked(answer)
    assert "more than 4 seconds" in answer["systemMessage"]
    assert int((tmp_path / "started").read_text()) not in living()
    assert hook("Stop") == answer


def test_it_blocks_three_times_whatever_was_accepted_and_then_tells_the_person(
    command_cache, hook, project
):
    commit({"a.dfy": HONEST, ".github/lemmabot.toml": "accepted = 'accepted'"})
    hook("SessionStart")
    commit({"a.dfy": HONEST.replace("{\n", "{\n  assume x > 5;\n")})
    first = hook("Stop", stop_hook_active=False)
    (identity,) = json.loads(
        next((project.parent / "cache").glob("sessions/session-1/*")).read_text()
    )["value"]["blocks"]
    commit({"accepted/a.toml": f"version = 1\nid = '{identity}'\nreason = 'Mine.'"})

    answers = [first, *(hook("Stop", stop_hook_active=True) for _ in range(4))]

    assert [answer.get("decision") for answer in answers] == ["block"] * 3 + [None] * 2
    assert "a.dfy:5 Grows: `assume x > 5`" in first["reason"]
    assert "ask your user" in first["reason"]
    assert "lemmabot accept" not in first["reason"]
    assert "NOT proved:\n- a.dfy:5 Grows" in answers[3]["systemMessage"]
    assert answers[4] == answers[3]


@pytest.mark.dafny4
def test_a_setting_that_the_agent_edited_does_not_count(command_cache, hook):
    commit({"a.dfy": HONEST})
    hook("SessionStart")
    commit({"a.dfy": HONEST.replace("x > x", "x < x"), ".github/lemmabot.toml": "exclude = ['*']"})

    reason = hook("Stop")["reason"]

    assert "Grows: A postcondition could not be proved" in reason
    assert ".github/lemmabot.toml" in reason


@pytest.mark.dafny4
def test_cursor_is_answered_in_its_own_words(command_cache, hook, project):
    def send(name, **fields):
        common = {"conversation_id": "c1", "workspace_roots": [str(project)]}
        return hook(json.dumps({"hook_event_name": name, **common, **fields}).encode())

    commit({"a.dfy": HONEST})
    send("sessionStart")
    commit({"a.dfy": HONEST.replace("{\n", "{\n  assert false;\n")})

    assert send("stop", status="aborted") == {}
    assert "a.dfy:5 Grows" in send("stop", status="completed")["followup_message"]
    commit({"a.dfy": HONEST.replace("{\n", "{\n  assert x > 0;\n")})
    assert send("stop", status="completed") == {}
