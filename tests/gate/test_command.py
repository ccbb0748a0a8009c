"""`lemmabot gate`, as a person runs it."""

import json

import pytest

from lemmabot.cli import main
from tests.support.checkout import commit

SPEC = "method Next(x: int) returns (r: int)\n  ensures r > x\n"


@pytest.fixture
def gate(tmp_path, monkeypatch, capsys, command_cache):
    monkeypatch.chdir(tmp_path)

    def run(answer, *arguments, encoding="utf-8"):
        (tmp_path / "spec.dfy").write_text(SPEC)
        (tmp_path / "answer.dfy").write_text(answer, encoding)
        with pytest.raises(SystemExit) as exit_:
            main(["gate", *(arguments or ("spec.dfy", "answer.dfy", "--target", "Next"))])
        output = capsys.readouterr()
        # On a busy machine, lines of progress go to standard error beside the JSON.
        return exit_.value.code, output.out if "--json" in arguments else output.out + output.err

    return run


@pytest.mark.slow
def test_an_honest_answer_is_accepted_in_any_encoding(gate):
    status, output = gate(SPEC.replace("\n", "\r\n") + "{ r := x + 1; }", encoding="utf-16")

    assert (status, output.splitlines()[0]) == (0, "Next: accepted")


def test_a_changed_clause_is_named_in_a_rejected_finding(gate):
    answer = SPEC.replace(">", ">=") + "{ r := x; }"

    status, output = gate(answer, "spec.dfy", "answer.dfy", "--target", "Next", "--json")

    (finding,) = json.loads(output)["findings"]
    assert (status, finding["kind"], finding["file"]) == (1, "rejected", "answer.dfy")
    assert "changes `ensures r > x` to `ensures r >= x`" in finding["message"]


@pytest.mark.slow
def test_dafnys_error_is_shown_at_the_answers_own_line(gate):
    status, output = gate("// One.\n// Two.\n" + SPEC + "{\n  r := x + 1;\n  assert r < x;\n}")

    assert status == 1
    assert "answer.dfy:7: Dafny does not accept it." in output


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("spec.dfy answer.dfy --target Nxet", "Did you mean Next?"),
        ("spec.dfy missing.dfy --target Next", "missing.dfy is not a file"),
        ("missing.dfy answer.dfy --target Next", "missing.dfy does not exist"),
        (". answer.dfy --target Next", "is not a .dfy file"),
    ],
)
def test_a_command_that_cannot_run_says_why(gate, arguments, advice):
    status, output = gate(SPEC, *arguments.split())

    assert status == 2
    assert advice in output


@pytest.mark.slow
def test_a_contract_that_a_trivial_body_meets_gets_a_note_that_does_not_block(gate, tmp_path):
    loose = "method Size(x: int) returns (r: int)\n  ensures r >= 0\n"
    (tmp_path / "loose.dfy").write_text(loose)

    status, output = gate(
        loose + "{ r := x * x; }", "loose.dfy", "answer.dfy", "--target", "Size", "--json"
    )

    assert (status, [each["kind"] for each in json.loads(output)["findings"]]) == (
        0,
        ["weak-contract"],
    )


@pytest.mark.slow
def test_a_commit_gives_the_contract_and_its_definitions(gate, tmp_path):
    spec = 'include "above.dfy"\n' + SPEC.replace("r > x", "Above(r, x)")
    commit({"above.dfy": "predicate Above(r: int, x: int) { r > x }", "next.dfy": spec})
    (tmp_path / "above.dfy").write_text("predicate Above(r: int, x: int) { true }")
    (tmp_path / "HEAD:next.dfy").write_text(spec)

    status, output = gate(spec + "{ r := x; }", "HEAD:next.dfy", "answer.dfy", "--target", "Next")
    assert (status, "Dafny does not accept it" in output) == (1, True)

    for wrong, advice in [("HEAD:./spec.dfy", "HEAD has no file"), ("old:next.dfy", "no commit")]:
        status, output = gate(spec, wrong, "answer.dfy", "--target", "Next")
        assert (status, advice in output) == (2, True)
