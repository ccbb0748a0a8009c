import time
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import SourceFile
from lemmabot.gate import Answer, Status
from lemmabot.tactics import solve, trim
from lemmabot.tactics.batch import Batch, State
from lemmabot.tactics.candidate import Line, braced
from tests.support.dafny import program_of

LEMMAS = Path(__file__).parents[2] / "benchmarks" / "lemmas"
MAX = """
    method Max(a: int, b: int) returns (m: int)
      ensures m >= a && m >= b
      ensures m == a || m == b
"""
SUM_WITHOUT_INVARIANTS = """
    function Sum(s: seq<int>): int {
      if |s| == 0 then 0 else s[0] + Sum(s[1..])
    }

    method Total(s: seq<int>) returns (total: int)
      ensures total == Sum(s)
    {
      var sum := 0;  // so far

      var i := 0;
      while i < |s| {
        sum := sum + s[i];
        i := i + 1;
      }
      return sum;
    }
"""


async def attempt_at(verifier, text, name=None):
    program = program_of(text)
    target = program.find(name) if name else program.declarations[-1]
    return await solve(verifier, program, target, seconds=300)


async def test_an_obvious_body_costs_only_the_run_of_the_gate(fresh_verifier):
    attempt = await attempt_at(fresh_verifier, MAX)

    assert attempt.verdict.status is Status.ACCEPTED
    assert attempt.answer.body == "{\n  if a >= b {\n    m := a;\n  } else {\n    m := b;\n  }\n}"
    assert fresh_verifier.runs_started == attempt.runs == 1


async def test_without_a_candidate_no_dafny_is_started(fresh_verifier):
    attempt = await attempt_at(
        fresh_verifier, "method Leak(ghost g: int) returns (r: int) ensures r == g"
    )

    assert (attempt.answer, attempt.tried, fresh_verifier.runs_started) == (None, (), 0)


async def test_a_search_that_may_always_give_up_is_weak_and_gets_no_body(verifier):
    attempt = await attempt_at(
        verifier,
        """
        method Find(s: seq<int>, x: int) returns (r: int)
          ensures r == -1 || (0 <= r < |s| && s[r] == x)
        """,
    )

    assert attempt.answer is None
    assert attempt.weak_body == "{\n  r := -1;\n}"


async def test_a_contract_that_gives_a_few_examples_is_weak(verifier):
    attempt = await attempt_at(
        verifier,
        """
        method Catalan(n: nat) returns (r: int)
          ensures n == 0 ==> r == 1
          ensures n == 3 ==> r == 5
        """,
    )

    assert attempt.answer is None
    assert "r := 5;" in attempt.weak_body


async def test_the_nearest_miss_names_the_clause_that_it_fails(verifier):
    attempt = await attempt_at(
        verifier,
        """
        method Half(n: int) returns (r: int)
          ensures r == n / 2
          ensures r < n
        """,
    )

    assert attempt.answer is None
    assert attempt.nearest.body == "{\n  r := n / 2;\n}"
    assert attempt.nearest.unmet == ("ensures r < n",)


async def test_a_class_invariant_decides_what_the_contract_leaves_open(verifier):
    attempt = await attempt_at(
        verifier,
        """
        class Links {
          var urls: map<nat, string>
          var next: nat
          predicate Valid() reads this { forall code :: code in urls ==> code < next }
          method Add(url: string) returns (code: nat)
            requires Valid()
            modifies this
            ensures Valid() && code !in old(urls) && urls == old(urls)[code := url]
        }
        """,
        "Add",
    )

    assert "code := next;" in attempt.answer.body
    assert "next := next + 1;" in attempt.answer.body


@pytest.mark.dafny4
async def test_a_guess_that_is_apart_goes_if_the_solver_gives_up_on_it(verifier):
    program = program_of("""
        ghost function F(n: int): int
        lemma L() requires forall n {:trigger F(n)} :: F(n) == F(2 * n) + F(2 * n + 1) ensures true
    """)
    batch = Batch(verifier, program, program.find("L"), resources=200_000)
    together, apart = (
        batch.add(braced([Line("assert F(1) == 0;", guess=True, is_apart=is_apart)]))
        for is_apart in (False, True)
    )

    await batch.run(time.monotonic() + 120, [together, apart])

    assert (together.state, together.is_undecided) == (State.FAILED, True)
    assert (apart.state, apart.text) == (State.OPEN, "{\n}")


async def test_an_ill_typed_candidate_does_not_sink_its_batch(verifier):
    program = program_of("method M(x: int) returns (r: int) ensures r == x")
    batch = Batch(verifier, program, program.find("M"))
    ill_typed, wrong, right = (
        batch.add([Line("{"), Line(f"r := {value};"), Line("}")]) for value in ("true", "0", "x")
    )

    await batch.run(time.monotonic() + 120, [ill_typed, wrong, right])

    assert (ill_typed.state, wrong.state, right.state) == (State.FAILED, State.FAILED, State.PROVED)


async def test_a_new_proof_shows_its_induction_step_and_needs_no_measure(verifier):
    attempt = await attempt_at(verifier, (LEMMAS / "seq-sum-append.dfy").read_text())

    assert attempt.answer == Answer(
        dedent("""\
        {
          if |a| != 0 {
            assert (a + b)[1..] == a[1..] + b;
            SumAppend(a[1..], b);
          } else {
            assert a + b == b;
          }
        }""")
    )


async def test_a_lemma_that_nobody_wrote_is_delivered_with_the_proof(verifier):
    attempt = await attempt_at(verifier, (LEMMAS / "tree-inorder-sum.dfy").read_text())

    (helper,) = attempt.answer.helpers
    assert attempt.verdict.status is Status.ACCEPTED
    assert "SumDistributes(" in attempt.answer.body
    assert "ensures Sum(a + b) == Sum(a) + Sum(b)" in helper.text


async def test_a_search_that_is_out_of_time_starts_no_dafny(fresh_verifier):
    program = program_of((LEMMAS / "seq-sum-append.dfy").read_text())

    attempt = await solve(fresh_verifier, program, program.find("SumAppend"), seconds=0)

    assert (attempt.answer, fresh_verifier.runs_started) == (None, 0)


async def test_an_answer_is_trimmed_of_what_fails_and_of_what_is_needless(verifier):
    program = program_of("method M(x: int) returns (r: int) ensures r > x { assert x == x; }")
    body = "{\n  assert x == x;\n  assert x > 0; // wrong\n  r := x + 1;\n  assert r != x;\n}"

    trimmed = await trim(verifier, program, program.find("M"), Answer(body), seconds=300)

    assert trimmed.body == "{\n  assert x == x;\n  r := x + 1;\n}"


async def test_repair_keeps_the_code_and_only_the_invariants_that_hold(verifier):
    text = dedent(SUM_WITHOUT_INVARIANTS).replace("  ", "\t").replace("\n", "\r\n")
    program = Program.of(SourceFile("main.dfy", text.encode("utf-16")))

    attempt = await solve(verifier, program, program.find("Total"), errors=(), seconds=300)

    repaired = attempt.verdict.source.text
    assert "\t\tinvariant sum + Sum(s[i..]) == Sum(s)\r\n" in repaired
    assert "Sum(s[..i])" not in repaired
    assert "\tvar sum := 0;\t// so far\r\n\r\n\tvar i := 0;\r\n" in repaired


async def test_a_qualified_function_and_an_inherited_contract_are_the_right_ones(verifier):
    text = """
        module A { predicate Good(x: int, y: int) { y == x + 1 } }
        module B { predicate Good(x: int, y: int) { y == x + 2 } }
        abstract module Spec {
          import A
          import B
          method Next(x: int) returns (y: int) ensures B.Good(x, y)
        }
        module Code refines Spec {
          method Next(x: int) returns (y: int)
        }
    """

    attempt = await attempt_at(verifier, text, "Code.Next")

    assert attempt.answer.body == "{\n  y := x + 2;\n}"


@pytest.mark.dafny4
async def test_a_function_that_is_opaque_by_default_is_revealed(verifier):
    text = "function Next(x: int): int { x + 1 }\nlemma Grows(x: int) ensures Next(x) > x"
    program = replace(program_of(text), options={"default-function-opacity": "opaque"})

    attempt = await solve(verifier, program, program.find("Grows"), seconds=300)

    assert attempt.verdict.status is Status.ACCEPTED
    assert "reveal Next" in attempt.answer.body
