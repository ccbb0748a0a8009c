"""The commands as a person runs them: files in a folder, output, and an exit status."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from lemmabot.cli.edits import finish_with_edits, write_files
from lemmabot.cli.settings import local_engine
from lemmabot.config import Config
from lemmabot.report import Report
from lemmabot.results import SynthesisResult
from tests.support.checkout import git
from tests.support.dafny import write_tree
from tests.support.wheel import CHECKOUT

MAX = """\
method Max(a: int, b: int) returns (m: int)
  ensures m >= a && m >= b
  ensures m == a || m == b
"""
WEAK_LEMMA = """\
function Size(s: seq<int>): nat { |s| }

// Requirement: Appending makes a sequence longer.
lemma Grows(s: seq<int>, x: int)
  ensures Size(s + [x]) >= 0
{}
"""


@pytest.mark.slow
def test_a_missing_body_is_listed_then_written_then_proved(run, tmp_path):
    file = tmp_path / "project/max.dfy"
    saved = b"\xef\xbb\xbf" + MAX.replace("\n", "\r\n").encode()
    assert run("targets", ".", files={"max.dfy": saved}) == (
        0,
        "max.dfy:1: Max: no body\n1 target in 1 file\n",
    )

    status, report = run("synthesize", "max.dfy", "--json")
    (target,) = report["targets"]
    assert (status, report["version"], file.read_bytes()) == (0, 1, saved)
    assert target | {"seconds": 0} == {
        "name": "Max",
        "file": "max.dfy",
        "line": 1,
        "status": "verified",
        "level": "L0",
        "iterations": 1,
        "model_calls": 0,
        "cost_usd": 0.0,
        "seconds": 0,
        "note": "",
        "waits_for": [],
    }
    git("apply", input=report["diff"].encode())
    patched = file.read_bytes()

    status, text = run("synthesize", "max.dfy", "--write", files={"max.dfy": saved})
    assert (status, file.read_bytes()) == (0, patched)
    assert "Max ....... VERIFIED (1 iteration)" in text

    status, text = run("check")
    assert status == 0
    assert "proofs: success (1 declaration proved in 1 file)" in text


@pytest.mark.slow
def test_review_answers_all_three_questions_about_what_changed(run):
    run("targets", ".", files={"old.dfy": "lemma Old() ensures false\n"})
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
        git(*command)
    status, report = run(
        "review",
        "--base",
        "main",
        "--write",
        "--json",
        files={"max.dfy": MAX, "size.dfy": WEAK_LEMMA},
    )
    assert (status, report["written"]) == (1, ["max.dfy"])
    assert "m :=" in Path("max.dfy").read_text()
    assert [(f["kind"], f["name"], f["new"]) for f in report["findings"]] == [
        ("unfinished", "Max", True)
    ]
    assert [(t["name"], t["status"]) for t in report["targets"]] == [("Max", "verified")]
    assert [(c["name"], c["status"], c["kind"], c["basis"]) for c in report["claims"]] == [
        ("Grows", "disputed", "weakened", "proved")
    ]


@pytest.mark.slow
def test_a_file_that_does_not_parse_is_annotated_at_its_line_in_github_actions(run, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    status, text = run("check", "a.dfy", files={"a.dfy": "method M() {\n  var x := ;\n}\n"})
    assert status == 1
    assert text.startswith("::stop-commands::")
    assert text.splitlines()[-1].startswith(
        "::error file=a.dfy,line=2,col=12,title=error%3A M::Invalid Rhs."
    )


@pytest.mark.slow
def test_outside_git_an_include_from_a_neighbouring_folder_is_found_and_verified(run):
    files = {"a.dfy": 'include "../lib/b.dfy"\n', "../lib/b.dfy": "lemma B() ensures false {}\n"}
    status, report = run("check", "a.dfy", "--json", files=files)
    assert (status, [(f["file"], f["name"]) for f in report["findings"]]) == (
        1,
        [("lib/b.dfy", "B")],
    )


@pytest.mark.parametrize(
    ("arguments", "setting", "cause"),
    [
        (["check", "gone.dfy"], {}, "gone.dfy does not exist"),
        (["check", "notes.txt"], {}, "There is no .dfy file in notes.txt"),
        (["check", "--base", "main"], {}, "--base needs a git repository"),
        (["check"], {"LEMMABOT_DAFNY": "no-such-dafny"}, "lemmabot install-dafny"),
        (["synthesize", "."], {"LEMMABOT_DAFNY": "no-such-dafny"}, "lemmabot install-dafny"),
        (["check"], {"LEMMABOT_SANDBOX": "yes"}, "LEMMABOT_SANDBOX: Input should be 'auto'"),
        (["synthesize", ".", "--target", "Mix"], {}, "Did you mean Max?"),
    ],
)
def test_what_cannot_run_exits_2_with_the_cause_in_text_and_in_json(
    run, monkeypatch, arguments, setting, cause
):
    for name, value in setting.items():
        monkeypatch.setenv(name, value)
    status, text = run(*arguments, files={"max.dfy": MAX, "notes.txt": ""})
    assert status == 2
    assert cause in text
    status, report = run(*arguments, "--json")
    assert status == 2
    assert cause in report["breakdowns"][0]


@pytest.mark.parametrize("edited", ["a.dfy", "included.dfy"])
def test_an_edit_made_during_a_run_is_not_overwritten(run, monkeypatch, edited):
    async def while_a_person_edits(*_, **__):
        write_tree(Path.cwd(), {edited: "a person's edit"})
        return SynthesisResult(verified_files={edited: b"synthesized"})

    monkeypatch.setattr("lemmabot.pipeline.synthesize", while_a_person_edits)
    files = {"a.dfy": 'include "included.dfy"', "included.dfy": MAX}

    status, text = run("synthesize", "a.dfy", "--target", "Max", "--write", files=files)

    assert (status, f"{edited} changed while lemmabot ran" in text) == (2, True)
    assert Path(edited).read_text() == "a person's edit"


def test_a_written_file_keeps_its_owner_mode_and_hard_links(tmp_path):
    head = write_tree(tmp_path, {"linked.dfy": "before", "alone.dfy": "before"})
    (tmp_path / "twin").hardlink_to(tmp_path / "linked.dfy")
    alone = tmp_path / "alone.dfy"
    owner = (1234, 1234) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(alone, *owner)
    alone.chmod(0o640)

    write_files(head, {"linked.dfy": b"after", "alone.dfy": b"after"})

    assert (tmp_path / "twin").read_text() == alone.read_text() == "after"
    status = alone.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)


async def test_checkouts_share_what_is_known_of_dafny_and_no_result(tmp_path, monkeypatch):
    monkeypatch.setenv("LEMMABOT_CACHE_DIR", str(tmp_path))
    one, other = (local_engine(Path(root), Config(), use_model=False).cache for root in "ab")

    for kind in ("version", "dafny-run"):
        await one.put(kind, "key", "stored")

    assert [await other.get(kind, "key") for kind in ("version", "dafny-run")] == ["stored", None]


def test_help_shows_a_switch_as_taking_no_value(run):
    status, text = run("check", "--help")
    assert (status, "--all " in text, "bool" in text.lower()) == (0, True, False)


def test_a_signal_inside_a_group_of_tasks_ends_the_run_without_a_trace():
    program = """if True:
        import asyncio, signal, lemmabot.cli, lemmabot.pipeline
        async def probe():
            signal.raise_signal(signal.SIGTERM)
            await asyncio.sleep(60)
        async def check_proofs(*_):
            async with asyncio.TaskGroup() as group:
                group.create_task(probe())
        lemmabot.pipeline.check_proofs = check_proofs
        lemmabot.cli.main(["check", "examples/existing/quota.dfy"])
    """
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=CHECKOUT
    )
    assert (done.returncode, done.stderr) == (143, "")


def test_a_diff_says_how_to_apply_it_and_git_takes_the_whole_output(tmp_path, capsys):
    head = write_tree(tmp_path, {"a.dfy": "before\n"})
    report = Report(synthesis=SynthesisResult(verified_files={"a.dfy": b"after\n"}))

    with pytest.raises(typer.Exit):
        finish_with_edits(report, head, write=False, as_json=False)

    printed = capsys.readouterr().out
    assert "again with --write.\n--- a/a.dfy" in printed
    git("apply", input=printed.encode(), cwd=tmp_path)
    assert (tmp_path / "a.dfy").read_text() == "after\n"


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ("lemma Open() {\n  assert true;\n", 4),
        ("/* never closed\n", 2),
        ("lema Misspelled() ensures true\n", 2),
        ("module M {\n  const a := 1\n  lema Misspelled() ensures true\n}\n", 4),
        ("function F(x: int: int { x }\n", 2),
        ("}\n", 2),
    ],
)
def test_a_syntax_error_is_named_since_it_may_hide_targets(run, broken, line):
    files = {"a.dfy": f"lemma First() {{}}\n{broken}{MAX}", "b.dfy": MAX}

    status, text = run("targets", ".", files=files)

    assert status == 2
    assert "b.dfy:1: Max: no body" in text
    assert f"a.dfy:{line}: " in text
    assert "This syntax error may hide targets." in text


def test_an_excluded_file_is_not_counted_and_gets_no_verdict(run):
    files = {"a.dfy": "", "old.dfy": MAX, ".github/lemmabot.toml": 'exclude = ["old.dfy"]'}

    assert run("targets", ".", files=files) == (0, "0 targets in 1 file; 1 file excluded\n")
    status, text = run("check", "old.dfy")
    assert (status, text.splitlines()[0]) == (2, "proofs: no verdict")
