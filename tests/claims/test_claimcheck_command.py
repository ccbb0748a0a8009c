import io
import json

import pytest

from lemmabot.cli import main
from tests.support.claims import judge
from tests.support.dafny import write_tree

CODE = """\
function Count(votes: seq<int>): nat { |votes| }
lemma Weak(votes: seq<int>) ensures Count(votes + [1]) >= 0 {}
"""
WEAK = {"requirement": "A vote never lowers the count", "lemmaName": "Weak"}


@pytest.fixture
def claimcheck(tmp_path, monkeypatch, capsys, command_cache):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, files=None, stdin=None, environment=None):
        write_tree(tmp_path, files or {})
        for name, value in (environment or {}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(stdin).encode())))
        with pytest.raises(SystemExit) as ending:
            main(["claimcheck", *arguments])
        return ending.value.code, json.loads(capsys.readouterr().out)

    return run


@pytest.mark.slow
def test_claimchecks_own_command_line_works(claimcheck):
    files = {"claims/a.dfy": CODE, "claims/b.dfy": CODE, "pairs/c.json": json.dumps([WEAK])}
    flags = ["-m", "pairs/c.json", "--dfy", "claims/b.dfy", "--module", "Other", "-d", "votes"]
    status, output = claimcheck(*flags, "--verify", "--json", files=files)
    (claim,) = output["claims"]
    assert (status, claim["file"], claim["requirement"]) == (1, "claims/b.dfy", WEAK["requirement"])
    assert (claim["status"], claim["kind"], claim["basis"]) == ("disputed", "weakened", "proved")


@pytest.mark.slow
def test_a_fragment_on_standard_input_is_read_but_not_called_a_guarantee(claimcheck, api):
    api.otherwise(judge())
    fragment = WEAK | {"dafnyCode": "lemma Weak(m: int)\n  requires Inv(m)\n  ensures m >= 0\n{}"}
    other = fragment | {"dafnyCode": fragment["dafnyCode"].replace("0", "1")}
    models = ["--informalize-model", "claude-sonnet-5-5", "--compare-model", "claude-opus-5-5"]
    status, output = claimcheck(
        "--stdin", *models, stdin={"claims": [fragment, other]}, environment=api.environment
    )
    assert [request.model for request in api.requests] == models[1::2]
    claim, _ = output["claims"]
    assert (status, claim["status"], output["findings"]) == (0, "unchecked", [])
    assert claim["explanation"].startswith("The contract says what is required")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-m", "broken.json"], "broken.json:1: This is not valid JSON"),
        (["-m", "absent.json"], "absent.json is not a file"),
        (["--stdin"], 'needs "dafnyCode"'),
        (["--stdin", "broken.json"], "Leave out the files"),
        ([], "There is no .dfy file"),
    ],
)
def test_bad_input_cannot_run(claimcheck, arguments, cause):
    status, output = claimcheck(*arguments, "--json", files={"broken.json": "["}, stdin=[WEAK])
    assert status == 2
    assert cause in output["breakdowns"][0]


def test_without_dafny_the_claims_are_unchecked_and_it_could_not_run(claimcheck):
    files = {"a.dfy": CODE, "mapping.json": json.dumps([WEAK])}
    status, output = claimcheck("--json", files=files, environment={"LEMMABOT_DAFNY": "./absent"})
    assert (status, output["claims"][0]["status"]) == (2, "unchecked")
