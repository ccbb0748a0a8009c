"""`accept`, and the files that it writes."""

import shlex
from pathlib import Path

import pytest

from lemmabot.acceptances import DEFAULT_FOLDER
from tests.support.checkout import commit

pytestmark = pytest.mark.usefixtures("remembered_runs")

RELEASED = Path(__file__).with_name("accepted_by_0.1.0")
"""A change, and the files that commit 8c68029 wrote to accept its four findings."""
BASE, HEAD = ({"a.dfy": (RELEASED / f"{side}.dfy").read_text()} for side in ("base", "head"))
CHECK = ("check", "--base", "HEAD", "--accepted", DEFAULT_FOLDER, "--json")


def test_the_files_that_the_last_release_wrote_still_count(run):
    commit(BASE)
    files = {f"{DEFAULT_FOLDER}/{path.name}": path.read_text() for path in RELEASED.glob("*.toml")}

    status, report = run(*CHECK, files=HEAD | files)

    assert status == 0
    assert sorted(each["name"] for each in report["accepted"]) == [
        "Fits",
        "Gone",
        "Some",
        "Trusted",
    ]


def test_several_ids_share_one_reason_and_a_wrong_one_writes_nothing(run):
    commit(BASE)
    ids = [finding["id"] for finding in run(*CHECK, files=HEAD)[1]["findings"]]

    assert "The reason is missing" in run("accept", *ids, "--base", "HEAD")[1]
    assert "has no ID 0000000000" in run("accept", *ids, "0" * 10, "Why.", "--base", "HEAD")[1]
    assert not Path(DEFAULT_FOLDER).exists()

    status, report = run("accept", *ids, "The bounds were too tight.", "--base", "HEAD", "--json")

    assert (status, len(report["written"])) == (0, 4)
    assert {each["reason"] for each in report["accepted"]} == {"The bounds were too tight."}
    assert run(*CHECK)[0] == 0


def test_the_printed_command_works_once_it_has_a_reason_and_keeps_the_first_one(run):
    commit({"a.dfy": "lemma Gone(n: nat) ensures n + 1 > 0 {}"})
    files = {"a.dfy": "", "my settings.toml": 'accepted = "agreed"'}
    _, report = run("check", "--base", "HEAD", "--settings", "my settings.toml", files=files)
    printed = report.partition("To accept: lemmabot ")[2].splitlines()[0]

    status, said = run(*shlex.split(printed))

    assert (status, Path("agreed").exists()) == (2, False)
    assert "REASON is a placeholder" in said
    assert "Commit agreed/Gone-" in run(*shlex.split(printed.replace("REASON", "Unused")))[1]
    assert "reason stays “Unused”" in run(*shlex.split(printed.replace("REASON", "Moved")))[1]
