import re
from pathlib import Path

from benchmarks import claims as benchmark
from lemmabot.analysis.contracts import Contract
from lemmabot.claims.probes import examine, weigh
from lemmabot.dafny.run.output import DafnyBroke
from lemmabot.findings import Basis, ClaimStatus, Kind, Mismatch
from lemmabot.probes.runner import Prober
from lemmabot.verdict import Conclusion, judge_claims
from tests.support.dafny import program_of

CASES = Path(__file__).parent / "cases"


def disputed(result):
    return {claim.name for claim in result.claims if claim.status is ClaimStatus.DISPUTED}


async def test_no_sound_claim_is_disputed(check):
    result = await check((CASES / "sound.dfy").read_bytes())
    assert disputed(result) == set()
    assert not any("could not finish" in note for c in result.claims for note in c.notes)
    assert {claim.explanation for claim in result.claims} == {"Not checked by a model."}
    assert judge_claims(result).conclusion is Conclusion.NEUTRAL
    notes = {claim.requirement: claim.notes for claim in result.claims}
    assert "true by types alone" in notes["The length of a list is a natural number."][0]
    assert notes["The maximum dominates both arguments."] == ()


async def test_each_flawed_claim_is_disputed_with_the_text_that_shows_it(check):
    result = await check((CASES / "flawed.dfy").read_bytes())
    assert disputed(result) == {claim.name for claim in result.claims} != set()
    assert {(c.kind, c.basis) for c in result.claims} == {(Mismatch.WEAKENED, Basis.PROVED)}
    assert all(re.search(r" (Probe|One)\(", claim.evidence) for claim in result.claims)


async def test_the_own_pairs_have_no_false_dispute_and_most_flaws_found(fresh_verifier):
    pairs = benchmark.read_pairs(benchmark.OWN_PAIRS)
    found = await benchmark.measure(benchmark.OWN_PAIRS, pairs, fresh_verifier, None)
    assert (len(found.claims), found.false_disputes) == (40, [])
    assert len(found.caught) / (len(found.caught) + len(found.misses)) >= 0.45
    assert fresh_verifier.runs_started <= 3 * 5
    notes = {pair.lemma: claim.notes for pair, claim in found.claims.items()}
    assert notes["FinesAreOwedToTheLibrary"] == ("A tighter bound also holds: `l.fines >= 0`.",)
    assert notes["StepKeepsTarget"] == ("It also holds without the precondition `s == Factory()`.",)


async def test_the_benchmark_lists_a_file_that_it_could_not_run(tmp_path, verifier):
    (tmp_path / "a.dfy").write_text("lemma L() ensures Missing() {}")
    pairs = [benchmark.Pair("a.dfy", "L", "It holds.", is_flawed=False)]
    lines = benchmark.summary(pairs, await benchmark.measure(tmp_path, pairs, verifier, None))
    assert lines[0] == "Scored 0 of 1 pair."
    assert "NOT RUN, 1 pair in a.dfy" in lines[1]


async def test_a_probe_that_dafny_refuses_does_not_stop_the_others(check, verifier):
    definitions = "datatype Box = Empty | Full(x: int)\npredicate Small(n: int) { n < 3 }\n"
    # The parameter hides the type, so the constant `Box.Empty` does not resolve.
    claims = """
        // Requirement: Returns some box.
        method Fill(Box: int) returns (r: Box) ensures !r.Full? || r.x > 0 { r := Full(1); }
        // Requirement: Small numbers are below ten.
        lemma Vacuous(n: int) requires Small(n) && n > 5 ensures n < 10 {}
    """
    result = await check({"main.dfy": 'include "lib.dfy"' + claims, "lib.dfy": definitions})
    assert disputed(result) == {"Vacuous"}

    evidence = program_of(definitions + result.claims[1].evidence)
    assert (await verifier.run(evidence)).outcome(evidence.find("Probe")).holds


async def test_a_probe_that_crashes_dafny_does_not_stop_the_others(verifier, monkeypatch):
    program = program_of("""
        method Crash(x: int) requires x == 1
        method Vacuous(x: int) requires x < x
    """)
    real_run = verifier.search

    async def run(scratch, only, **options):
        if any("x == 1" in probe.text for probe in only):
            raise DafnyBroke("Dafny crashed.")
        return await real_run(scratch, only=only, **options)

    monkeypatch.setattr(verifier, "search", run)
    contracts = [Contract(program, declaration) for declaration in program.declarations]
    examination = await examine(Prober(verifier), program, dict.fromkeys(contracts, "It works."))
    assert [len(weigh(examination, contract, "It works.")) for contract in contracts] == [0, 1]
    assert [examination.is_complete(contract) for contract in contracts] == [False, True]


async def test_functions_are_hidden_through_includes_and_inherited_contracts(check):
    library = """
        abstract module Base {
          function Size(s: seq<int>): nat
          lemma Grows(s: seq<int>) ensures Size(s + [0]) >= 0
          lemma Exact(s: seq<int>) ensures Size(s) == |s|
        }
        module Lists { function Length(s: seq<int>): nat { |s| } }
    """
    main = """include "lib.dfy"
        module Sizes refines Base {
          import Lists
          function Size(s: seq<int>): nat { Lists.Length(s) }
          // Requirement: Appending makes a list longer.
          lemma Grows... {}
          // Requirement: The size is the length.
          lemma Exact... {}
          // Requirement: The length counts the elements.
          lemma Counts(s: seq<int>) ensures Lists.Length(s) == |s| {}
        }
    """
    saved_on_windows = main.replace("\n", "\r\n").encode("utf-16")
    assert disputed(await check({"main.dfy": saved_on_windows, "lib.dfy": library})) == {
        "Sizes.Grows"
    }


async def test_a_file_that_does_not_parse_gets_dafnys_message_at_its_line(check):
    result = await check("// Requirement: It holds.\nlemma L() ensures true {\n  var := ;\n}\n")
    (finding,) = result.findings
    assert (finding.kind, finding.file, finding.line) == (Kind.ERROR, "main.dfy", 3)
    assert disputed(result) == set()
    assert judge_claims(result).conclusion is Conclusion.FAILURE
