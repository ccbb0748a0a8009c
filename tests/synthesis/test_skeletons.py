from textwrap import dedent

import pytest

from lemmabot.analysis.unfinished import UnfinishedReason, find_targets
from lemmabot.config import Config
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.source.lexer import scan
from lemmabot.findings import Kind, Level
from lemmabot.synthesis.skeleton import skeleton
from tests.support.dafny import program_of
from tests.support.synthesis import MAX, max_with, outcomes

pytestmark = pytest.mark.usefixtures("without_tactics")

EVERY_KIND = """
    datatype Tree<T> = Leaf | Node(left: Tree<T>, value: T)
    type Positive = x: int | x > 0 witness 1
    trait Shape { }
    class Box<T> {
      var item: T
      const size: nat
      constructor (n: nat)
        ensures size == n
      constructor Named(t: T)
        ensures item == t  // a comment ends the line
      static method Make<U(==)>(u: U) returns (v: U, s: Shape, f: int -> int, ghost p: Positive)
        ensures v == u
      {
        assume false;
      }
      method Set(t: T)
        modifies this
        ensures item == t
      {
      }
    }
    function Pair<T>(t: T): (r: (T, Tree<T>))
      ensures r.0 == t
    {
      // TODO: pair it with a leaf
    }
    function Adder(missing: int): (r: int -> int)
      ensures r(0) == missing
    {
      /* YOUR CODE HERE */
    }
    predicate Odd(n: int)
      ensures Odd(n) ==> n != 0
    lemma Square(n: int) ensures n * n >= 0
    lemma AlreadyProved(n: nat) ensures n >= 0 { }
    lemma {:axiom} Trusted() ensures false
"""


async def test_every_kind_of_target_gets_a_skeleton_that_resolves_and_fails(bench, verifier):
    result = await bench.run(EVERY_KIND, model=False)
    names = ["Box._ctor", "Box.Named", "Box.Make", "Box.Set", "Pair", "Adder", "Odd", "Square"]
    assert outcomes(result) == dict.fromkeys(names, "skeleton")
    assert {operation.level for operation in result.operations} == {Level.SKELETON}
    assert not result.verified_files

    text = result.skeleton_files["main.dfy"].decode()
    assert "// Note: TODO: pair it with a leaf" in text
    program = program_of(text)
    run = await verifier.run(program)
    assert run.ending is RunStatus.FINISHED
    assert {run.outcome(program.get(name)) for name in names} == {ProofOutcome.FAILED}
    gaps = {t.declaration.qualified_name: t.gap for t in find_targets(program, Config())}
    assert {gaps[name] for name in names} == {UnfinishedReason.SKELETON}


async def test_a_skeleton_lists_what_is_unmet_the_errors_and_the_best_attempt(bench, api):
    api.script(max_with("m := a;"))
    result = await bench.run(MAX, settings={"budget": {"target": {"iterations": 1}}})

    assert result.operations[0].unmet == ("m >= a && m >= b",)
    text = result.skeleton_files["main.dfy"].decode()
    assert "  // TODO: prove m >= a && m >= b\n  // TODO: Dafny said: " in text
    assert "  //     m := a;\n" in text

    bench.cache._entries.clear()
    again = await bench.run(text, model=False)
    assert outcomes(again) == {"Max": "skeleton"}
    assert not again.skeleton_files


async def test_a_skeleton_that_a_person_edited_is_their_code(bench):
    written = (await bench.run(MAX, model=False)).skeleton_files["main.dfy"].decode()
    edited = written.replace("  assert false;", "  m := a;\n  assert false;")
    assert not (await bench.run(edited, model=False)).operations


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n", "\x0b", "\x0c", "\x85", "\u2028"])
def test_foreign_text_cannot_leave_its_comment(line_end):
    hostile = f"*/ }}{line_end}#if X{line_end}assume false; /* \u202e\udcff"
    target = program_of(MAX).get("Max")
    body = skeleton(
        target,
        UnfinishedReason.NO_BODY,
        Dialect(functions_are_ghost=True, is_modern=False),
        reason=hostile,
        unmet=[hostile],
        errors=[hostile],
        attempt=hostile,
    ).body
    assert [token.text for token in scan(body)[0]] == ["{", "assert", "false", ";", "}"]
    assert body.replace("\n", "").isprintable()


FLAWED = """
    method Between(n: int) returns (r: int)
      requires n >= 0
      ensures 0 < r < n
    lemma Exceeds(n: nat)
      ensures n * n > n
    method Shift(a: array<int>)
      requires a.Length > 0
      modifies a
      ensures a[0] > old(a[0]) && a[0] < old(a[0])
    function Below(s: seq<int>): (r: nat)
      ensures r < |s|
    class Cell<T> {
      var size: nat
      constructor (n: int)
        ensures size == n
    }
    method First(a: array<int>) returns (r: int)
      ensures r == a[0]
    method Anything(n: int) returns (r: int)
      requires n > 0 && n < 0
      ensures r == n
"""


async def test_contracts_that_cannot_be_met_are_named_before_any_call(bench, api):
    result = await bench.run(FLAWED)

    assert not api.requests
    said = {finding.name: (finding.kind, finding.message) for finding in result.findings}
    for name, kind, words in [
        ("Between", Kind.ERROR, "for `n = 0`"),
        ("Exceeds", Kind.ERROR, "does not hold for `n = 0`"),
        ("Shift", Kind.ERROR, "for any input"),
        ("Below", Kind.ERROR, "for `s = []`"),
        ("Cell._ctor", Kind.ERROR, "for `n = -1`"),
        ("First", Kind.ERROR, "ill-formed: index out of range"),
        ("Anything", Kind.VACUOUS, "contradictory"),
    ]:
        assert said[name][0] is kind
        assert words in said[name][1]
    # Under contradictory preconditions, Dafny would accept a skeleton.
    assert outcomes(result)["Anything"] == "pending"


async def test_a_sample_that_the_preconditions_exclude_is_no_defect(bench):
    sound = dedent(FLAWED).split("lemma")[0].replace("n >= 0", "n >= 2")
    absurd = "lemma Absurd(n: nat)\n  requires n * n == 2\n  ensures false\n"
    assert not (await bench.run(sound + absurd, model=False)).findings


async def test_a_file_that_does_not_resolve_costs_nothing_and_gets_dafnys_message(bench, api):
    others = "".join(MAX.replace("Max", name) for name in ("A", "B"))
    result = await bench.run(f"{others}lemma Broken()\n  ensures Nowhere()\n")

    assert (api.requests, result.skeleton_files) == ([], {})
    assert set(outcomes(result).values()) == {"pending"}
    assert "main.dfy:8" in result.operations[0].note
    assert [(f.name, "Nowhere" in f.message) for f in result.findings] == [("Broken", True)]


async def test_a_syntax_error_that_hides_every_target_is_not_nothing_to_do(bench):
    (finding,) = (await bench.run(MAX + "{\n  m := ;\n}\n")).findings
    assert (finding.kind, finding.line) == (Kind.ERROR, 5)


async def test_a_refining_method_gets_a_skeleton_for_the_contract_that_it_inherits(bench):
    refining = "module B refines A {\n" + MAX.split("\n")[0] + "\n{ // TODO\n}\n}\n"
    (operation,) = (
        await bench.run(f"abstract module A {{\n{MAX}}}\n{refining}", model=False)
    ).operations
    assert (operation.name, operation.status) == ("B.Max", "skeleton")
    assert operation.unmet == ("m >= a && m >= b", "m == a || m == b")
