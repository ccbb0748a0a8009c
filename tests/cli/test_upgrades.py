"""`upgrade` and `synthesize --stabilize`, on the real Dafny."""

import os
from pathlib import Path

import pytest

from lemmabot.config import CONFIG_PATH
from tests.support.anthropic import KEY
from tests.support.brittle import BETWEEN, DEAR, WIDE, is_cured, next_release
from tests.support.checkout import commit
from tests.support.dafny import toolchains

ONE_SEED = {CONFIG_PATH: "[proofs]\nseeds = 1\ncost_limit = 50_000\n"}
OTHERS = """
lemma Fine(n: int) ensures n + 0 == n {}
lemma Wrong(n: int) ensures n > 0 {}
method Shadows(n: int) { var m := n; { var m := 1; } }
"""


def outcomes(data):
    return [(e["name"], e["before"]["outcome"], e["after"]["outcome"]) for e in data["upgrade"]]


@pytest.mark.dafny4
def test_upgrade_lists_what_breaks_and_mends_it_for_both(run, tmp_path):
    new = next_release(tmp_path, f"--resource-limit={BETWEEN}", "--warn-shadowing")

    status, data = run("upgrade", "--to", new, "--json", files={"a.dfy": DEAR + OTHERS})

    assert (status, outcomes(data)) == (1, [("Counted", "proved", "undecided")])
    assert (data["upgrade"][0]["line"], data["upgrade"][0]["file"]) == (5, "a.dfy")
    assert data["upgrade"][0]["before"]["resources"] > BETWEEN
    assert ["Shadowed" in warning["message"] for warning in data["warnings"]] == [True]
    assert "fails them too: `Wrong`" in data["findings"][-1]["message"]
    assert [(each["name"], each["status"]) for each in data["targets"]] == [("Counted", "verified")]
    assert (bool(data["diff"]), Path("a.dfy").read_text()) == (True, DEAR + OTHERS)

    status, said = run("upgrade", "--to", new, "--write")

    assert (status, "Wrote a.dfy" in said) == (1, True)

    status, data = run("upgrade", "--to", new, "--json")

    assert (status, outcomes(data)) == (0, [])


@pytest.mark.dafny4
def test_upgrade_names_what_no_longer_resolves_and_a_file_that_never_did(run, tmp_path):
    new = next_release(tmp_path, "--function-syntax=3")
    files = {"a.dfy": "ghost function G(): int { 1 }\n", "b.dfy": "lemma L() { Gone(); }\n"}

    status, data = run("upgrade", "a.dfy", "--to", new, "--json", files=files)

    assert (status, outcomes(data), data["targets"]) == (1, [("G", "proved", "failed")], [])

    status, data = run("upgrade", "b.dfy", "--to", new, "--json")

    assert (status, outcomes(data)) == (2, [])
    assert "Fix this first, at b.dfy:1" in data["breakdowns"][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["upgrade"], "Say what to try"),
        (["upgrade", "--solver", "./no-z3"], "./no-z3 was not found"),
        (["upgrade", "--to", "4.98"], "lemmabot install-dafny 4.98"),
        (["synthesize", ".", "--stabilize", "--repair"], "--stabilize takes no"),
        (["synthesize", ".", "--stabilize", "--target", "Countd"], "Did you mean Counted"),
    ],
)
@pytest.mark.slow
def test_a_wrong_flag_is_said_before_anything_is_verified(run, arguments, words):
    status, said = run(*arguments, files={"a.dfy": DEAR})

    assert (status, words in said) == (2, True)


@pytest.mark.dafny4
def test_a_change_of_the_pinned_version_gets_the_report(run, tmp_path, monkeypatch):
    old, new = toolchains()[0], next_release(tmp_path, f"--resource-limit={BETWEEN}")
    monkeypatch.setenv("LEMMABOT_DAFNY", os.pathsep.join([old.executable, new]))
    commit({"a.dfy": DEAR, CONFIG_PATH: f'dafny.version = "4.{old.version[1]}"'})

    edit = {CONFIG_PATH: 'dafny.version = "4.99"'}
    status, data = run("check", "--base", "HEAD", "--json", files=edit)

    assert (status, outcomes(data)) == (1, [("Counted", "proved", "undecided")])
    assert "`lemmabot upgrade --to 4.99`" in data["findings"][0]["message"]


@pytest.mark.dafny4
def test_stabilize_halves_a_dear_proof_and_leaves_the_others(run):
    status, data = run(
        "synthesize",
        ".",
        "--stabilize",
        "--write",
        "--json",
        files={"a.dfy": DEAR + OTHERS} | ONE_SEED,
    )

    statuses = {each["name"]: each["status"] for each in data["targets"]}
    assert (status, statuses) == (0, {"Counted": "verified"})
    assert is_cured(Path("a.dfy").read_text().removesuffix(OTHERS))


@pytest.mark.dafny4
def test_synthesis_repairs_what_no_remedy_helps(run, api, monkeypatch):
    proof = "lemma Easy(n: nat)\n  ensures n < n + 1\n{\n%s}\n"
    dear = WIDE + proof % "  var all := Wide(4, 1);\n  assert all > 0;\n"
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    monkeypatch.setattr("lemmabot.upgrades.cure._TRIALS_BY_ROUND", (1,))
    api.otherwise(lambda request: f"```dafny\n{proof % ''}```")

    status, data = run(
        "synthesize", ".", "--stabilize", "--write", "--json", files={"a.dfy": dear} | ONE_SEED
    )

    assert (status, [each["status"] for each in data["targets"]]) == (0, ["verified"])
    assert "resource_limit" not in Path("a.dfy").read_text()
    assert "assert all" not in Path("a.dfy").read_text()
    assert (data["targets"][0]["level"], api.requests) == ("L0", [])  # its tactics go first
