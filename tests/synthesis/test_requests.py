"""Which targets are taken, asked or unasked, and what is delivered for them."""

import codecs
import subprocess
import sys

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.config import Config
from lemmabot.dafny.run.toolchain import Installations
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.findings import Kind, Level
from lemmabot.synthesis import prove_one
from tests.support.dafny import program_of
from tests.support.synthesis import MAX, RIGHT, outcomes, reply

COUNT = """\
method Count(n: nat) returns (r: nat)
  ensures r == 2 * n
{
  r := 0;
  var i := 0;
  while i < n
  {
    r, i := r + 2, i + 1;
  }
}
"""
REPAIRED = COUNT.replace("i < n\n", "i < n\n    invariant i <= n && r == 2 * i\n")
AXIOM = "lemma {:axiom} Doubles(n: nat)\n  ensures n + n >= n\n"


async def test_an_easy_target_takes_at_most_two_runs_and_no_model(bench, api, fresh_verifier):
    bench.verifier = fresh_verifier
    (operation,) = (await bench.run(MAX)).operations
    assert (operation.status, operation.level) == ("verified", Level.TACTIC)
    assert fresh_verifier.runs_started <= 2
    assert not api.requests


def test_importing_synthesis_does_not_import_the_sdk():
    program = "import sys, lemmabot.synthesis; sys.exit('anthropic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


async def test_a_weak_contract_is_reported_and_goes_on_to_the_model(bench, api):
    length = "method Length(s: seq<int>) returns (r: int)\n  ensures r >= 0\n"
    api.script(reply(length, "{ r := 7; }"), reply(length, "{ r := |s|; }"))
    result = await bench.run(length)

    (finding,) = result.findings
    assert finding.kind is Kind.WEAK_CONTRACT
    assert finding.evidence in api.requests[0].tail
    assert b"r := |s|;" in result.verified_files["main.dfy"]
    assert (await bench.run(length)).findings == result.findings


STAMPED = """\
datatype Note = Note(text: string, written_at: int)
method Write(text: string) returns (note: Note)
  ensures note.text == text
"""
SOME_EVENS = """\
method Evens(numbers: set<int>) returns (found: seq<int>)
  ensures forall n :: n in found ==> n in numbers && n % 2 == 0
"""


@pytest.mark.parametrize(
    ("contract", "written", "evidence"),
    [
        (STAMPED, "note := Note(text, 0);", "note := Note(text, 0);"),
        (SOME_EVENS, "found := found + [item];", "{\n  found := [];\n}"),
    ],
    ids=["a field that is left open", "only what may be in the result"],
)
async def test_with_no_model_all_that_a_weak_contract_describes_is_written_and_noted(
    bench, contract, written, evidence
):
    result = await bench.run(contract, model=False)

    (finding,) = result.findings
    assert finding.kind is Kind.WEAK_CONTRACT
    assert evidence in finding.evidence
    assert written in result.verified_files["main.dfy"].decode()


async def test_a_model_is_still_asked_after_a_field_was_made_up(bench, api):
    await bench.run(STAMPED, model=False)
    api.script(reply(STAMPED.partition("\n")[2], "{ note := Note(text, |text|); }"))

    assert b"Note(text, |text|)" in (await bench.run(STAMPED)).verified_files["main.dfy"]


async def test_a_function_with_contradictory_preconditions_is_not_verified(bench):
    result = await bench.run("function F(n: nat): (r: int)\n  requires n < 0\n  ensures r == n\n")
    assert outcomes(result) == {"F": "pending"}
    assert [finding.kind for finding in result.findings] == [Kind.VACUOUS]


@pytest.mark.usefixtures("without_tactics", "without_contract_probes")
class TestAboveTactics:
    async def test_unasked_only_new_and_changed_contracts_are_taken(self, bench):
        def file(limit, *names):
            contracts = (f"lemma {name}()\n  ensures {name}Limit > 0\n" for name in names)
            return f"const SameLimit := 1\nconst DeepLimit := {limit}\n" + "".join(contracts)

        moved = "lemma Moved()\n  ensures 1 > 0\n"
        base = {"main.dfy": file(1, "Same", "Deep") + MAX + RIGHT, "old.dfy": moved}
        head = {
            "main.dfy": "// moved down\n" + file(2, "Same", "Deep") + MAX + moved,
            "old.dfy": "",
        }
        assert set(outcomes(await bench.run(head, base=base, model=False))) == {"Deep", "Max"}
        asked = await bench.run(head, base=base, model=False, retry=True)
        assert set(outcomes(asked)) == {"Same", "Deep", "Max", "Moved"}

    async def test_an_empty_body_is_a_target_only_if_it_fails(self, bench, api):
        api.script(reply(MAX, RIGHT))
        result = await bench.run(MAX + "{\n}\nlemma Plain(n: nat) ensures n >= 0 { }\n")
        assert outcomes(result) == {"Max": "verified"}

    async def test_a_named_axiom_is_proved_and_loses_its_mark(self, bench, api):
        assert not (await bench.run(AXIOM)).operations
        api.script(reply(AXIOM.replace("{:axiom} ", ""), "{\n}"))
        result = await bench.run(AXIOM, names=("Doubles",))
        assert result.verified_files["main.dfy"].startswith(b"lemma Doubles(")

    async def test_an_axiom_that_is_not_proved_stays_as_it_is(self, bench):
        result = await bench.run(AXIOM, names=("Doubles",), model=False)
        assert outcomes(result) == {"Doubles": "pending"}
        assert result.verified_files == result.skeleton_files == {}

    async def test_a_repair_may_add_proof_text_and_may_not_change_code(self, bench, api):
        rewritten = COUNT.partition("{")[0] + "{\n  r := 2 * n;\n}"
        api.script(reply(rewritten), reply(REPAIRED))
        result = await bench.run(COUNT, names=("Count",))

        assert result.verified_files == {"main.dfy": REPAIRED.encode()}
        assert "ensures r == 2 * n" in api.requests[0].tail.partition("did not accept")[2]
        assert "refused" in api.requests[1].tail
        suggestion = result.operations[0].suggestion
        assert (suggestion.first_line, suggestion.last_line) == (6, 6)

    async def test_a_failed_repair_leaves_the_persons_code(self, bench):
        result = await bench.run(COUNT, names=("Count",), model=False)
        assert outcomes(result) == {"Count": "pending"}
        assert result.operations[0].errors
        assert result.verified_files == result.skeleton_files == {}

    async def test_a_persons_assertion_is_never_dropped_in_silence(self, bench, api):
        header = "method Check(n: nat)\n  ensures n >= 0\n"
        check = header + "{\n  assert n != 7;\n}\n"
        api.script(reply(check), reply(header + "{\n}"))
        (operation,) = (await bench.run(check, names=("Check",))).operations
        assert len(api.requests) == 2
        assert "removes `assert n != 7;`" in operation.note

    async def test_a_named_body_that_assumes_its_goal_is_not_verified(self, bench):
        cheat = MAX + "{\n  m := a;\n  assume m >= b;\n}\n"
        (operation,) = (await bench.run(cheat, names=("Max",), model=False)).operations
        assert operation.status == "pending"
        assert "assume" in operation.note

    async def test_a_named_body_that_verifies_is_left_alone(self, bench):
        result = await bench.run(REPAIRED, names=("Count",))
        assert "nothing was changed" in result.operations[0].note
        assert not result.verified_files

    async def test_naming_one_target_keeps_the_bodies_delivered_before(self, bench, api):
        api.script(reply(MAX, RIGHT))
        await bench.run(MAX)
        result = await bench.run(
            MAX + AXIOM + REPAIRED, names=("Doubles",), also=("Max", "Count", "Gone"), model=False
        )
        assert outcomes(result) == {"Max": "verified", "Doubles": "pending"}

    async def test_a_body_keeps_the_files_indentation_line_ends_and_encoding(self, bench, api):
        def saved(text):
            lines = f"// größer\nmodule M {{\n{text}}}".replace("  ", "\t").split("\n")
            inner = [f"\t{line}" for line in lines[2:-1]]
            return codecs.BOM_UTF8 + "\r\n".join([*lines[:2], *inner, "}"]).encode()

        api.script(reply(MAX, RIGHT))
        assert (await bench.run(saved(MAX))).verified_files == {"main.dfy": saved(MAX + RIGHT)}

    async def test_one_declaration_can_be_proved_for_another_part(self, verifier, api):
        program = program_of(MAX)
        arguments = (program, program.get("Max"), Config(), verifier, MemoryCache())
        assert await prove_one(*arguments, None) is None
        api.script(reply(MAX, RIGHT))
        spent = []
        assert (await prove_one(*arguments, api.model(), spent.append)).text == MAX + RIGHT
        assert [usage.calls for usage in spent] == [1]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Maxx", "Did you mean Max?"),
        ("Max", "Name one of: A.Max (main.dfy:2), B.Max (main.dfy:7)"),
        ("A", "Name a method, constructor, lemma or function"),
        ("Hash", "has no postcondition"),
        ("Area", "has no body on purpose"),
    ],
)
async def test_a_name_that_cannot_be_worked_on_is_explained(bench, name, words):
    text = f"module A {{\n{MAX}}}\nmodule B {{\n{MAX}}}\n"
    text += "function Hash(n: int): int\ntrait Shape { method Area() }\n"
    result = await bench.run(text, names=(name,))
    assert not result.operations
    assert words in result.breakdowns[0]


async def test_excluded_files_are_left_alone(bench):
    assert not (await bench.run(MAX, settings={"exclude": ["main.dfy"]})).operations


async def test_a_missing_dafny_is_a_breakdown_and_no_skeleton(bench, tmp_path):
    bench.verifier = Verifier(Installations(("dafny",), str(tmp_path)), MemoryCache())
    result = await bench.run(MAX)
    assert outcomes(result) == {"Max": "pending"}
    assert "install" in result.breakdowns[0].lower()
