"""`lemmabot demo`: once as a newcomer runs it, then its other endings on the shared service."""

import os
import subprocess
import sys

import pytest
from rich.text import Text

from lemmabot.demo import story
from lemmabot.demo.screen import Screen, without_html
from tests.stories import cast
from tests.support.claims import judge
from tests.support.dafny import INSTALLATIONS
from tests.support.service import THIS_CODE


@pytest.fixture
def surroundings(tmp_path):
    """One empty folder serves as home, working folder and place for temporary files."""
    kept = {
        name: os.environ[name] for name in ("LEMMABOT_DAFNY", "DOTNET_ROOT") if name in os.environ
    }
    folders = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    environment = {"PATH": INSTALLATIONS.search_path, "COLUMNS": "100", **kept, **folders}
    return {"cwd": tmp_path, "env": environment, "encoding": "utf-8"}


def in_order(text, *parts):
    for part in parts:
        assert part in text, text
        text = text.partition(part)[2]


@pytest.mark.long
def test_an_installed_wheel_plays_the_story_to_green_and_leaves_nothing_behind(
    installed_lemmabot, surroundings, tmp_path
):
    # An operator's own deployment, which the demo must leave alone.
    surroundings["env"] |= {
        "LEMMABOT_DATA_DIR": str(tmp_path / "real"),
        "LEMMABOT_ACCOUNTS": "other",
    }
    done = subprocess.run([installed_lemmabot, "demo"], capture_output=True, **surroundings)

    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    in_order(
        done.stdout,
        "Model: none",
        "✗ lemmabot / proofs",
        "✗ lemmabot / claims",
        "Take the repair of BlocksHoldTheLink",
        "Encode",
        "SKELETON",
        "5 of 6 verified",
        "Review · election.dfy",
        "lemmabot/pr-1",
        "invariant",
        "and writes Encode",
        "Apply bodies",
        "✓ lemmabot / proofs",
        "✓ Green",
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_demo_that_is_ended_early_cleans_up_and_names_the_model(surroundings, tmp_path, api):
    api.otherwise(judge(otherwise="No idea."))
    surroundings["env"] |= api.environment | THIS_CODE
    command = [sys.executable, "-m", "lemmabot", "demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **surroundings) as demo:
        printed = ""
        while "opens a pull request" not in printed and demo.poll() is None:
            printed += demo.stdout.readline()
        demo.terminate()
        demo.communicate()

    assert f"Model: the real one at {api.url}" in printed
    assert demo.returncode == 143
    assert list(tmp_path.iterdir()) == []


def test_without_dafny_it_says_how_to_install_it(surroundings):
    surroundings["env"] |= {"LEMMABOT_DAFNY": "no-such-dafny", **THIS_CODE}
    command = [sys.executable, "-m", "lemmabot", "demo"]
    done = subprocess.run(command, capture_output=True, **surroundings)
    assert (done.returncode, done.stdout) == (2, "")
    assert "install" in done.stderr


@pytest.fixture
def play_with_a_model(hub_with_model, monkeypatch):
    """Play the story on the other stories' small files. The wheel's demo has the real ones."""
    hub = hub_with_model
    monkeypatch.setattr(story, "HARD_OPERATION", "Riddle")
    monkeypatch.setattr(story, "HARD_FILE", "riddle.dfy")
    examples = {
        "existing": cast.PROSE,
        "proposed": {"riddle.dfy": cast.RIDDLE, "tally.dfy": cast.WEAK_CLAIM},
        "fixed": {"riddle.dfy": "The author's own body.", "tally.dfy": cast.STRONG_CLAIM},
    }
    monkeypatch.setattr(story, "_examples", lambda folder: dict(examples[folder]))

    def play(weakened=()):
        hub.model.otherwise(judge(weakened, otherwise=cast.RIDDLE_SOLVED))
        return story.play(hub.rig, hub.repo, Screen())

    return play


def test_when_a_model_writes_the_hard_body_the_author_only_corrects_the_lemma(
    play_with_a_model, capsys
):
    assert play_with_a_model()
    printed = capsys.readouterr().out
    in_order(printed, "1 of 1 verified", "corrects the lemma", "✓ lemmabot / claims", "✓ Green")
    assert "writes Riddle" not in printed


def test_a_dispute_that_outlives_the_story_keeps_it_from_ending_green(play_with_a_model, capsys):
    assert not play_with_a_model(weakened=["never lowers"])
    assert "did not end green" in capsys.readouterr().out


def test_a_comment_is_shown_with_its_details_folded_and_its_markers_hidden():
    comment = (
        "<!-- marker -->\nSee [a.dfy:3](http://127.0.0.1/a)<br>\nnow\n\n"
        "<details><summary>Why &amp; how</summary>\n\nLong\n\n</details>\n\n<sub>Footer</sub>"
    )
    assert without_html(comment) == "See a.dfy:3  \nnow\n\n▸ Why & how\n\nFooter"


@pytest.mark.parametrize(("columns", "ending"), [("80", "L0 tactic"), ("100", "3.8 s  $0.00")])
def test_an_operation_stays_on_one_line(columns, ending, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", columns)
    row = "Shortener.Store.Shorten ....... VERIFIED (1 iteration)   L0 tactic    3.8 s  $0.00"

    Screen().comment("The report", f"```\n{row}\n```")

    lines = Text.from_ansi(capsys.readouterr().out).plain.splitlines()
    shown = [line.strip("│ ") for line in lines if any(map(str.isdigit, line))]
    assert shown == [row[: row.index(ending) + len(ending)]]
