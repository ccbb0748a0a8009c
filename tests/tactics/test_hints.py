"""Proofs from the lemma index, and repairs of a person's proof."""

import re
import time
from dataclasses import replace
from textwrap import dedent

import pytest

from lemmabot.gate import Status
from lemmabot.tactics import likely_lemma_calls, solve
from lemmabot.tactics.batch import Batch
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import written
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.joining import joined_proof
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.proofs import proofs_for
from lemmabot.tactics.rules.arithmetic import arithmetic
from lemmabot.tactics.rules.calls import best, best_ground, calculation
from tests.support.dafny import program_of

LIBRARY = """
    module Lists {
      function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }
      lemma SumOfBoth(a: seq<int>, b: seq<int>) ensures Sum(a + b) == Sum(a) + Sum(b) {
        if a == [] { assert a + b == b; } else { assert (a + b)[1..] == a[1..] + b; }
      }
      lemma Unfinished(a: seq<int>, b: seq<int>) ensures Sum(a + b) == Sum(b + a)
    }
"""


def program_with(text):
    program = program_of(
        dedent(LIBRARY) + "module Ledger {\nimport L = Lists\n" + dedent(text) + "}\n"
    )
    return program, program.find("Target")


def proofs_of(text):
    return [as_text(each.lines) for each in proofs_for(*program_with(text))]


def test_a_lemma_of_another_module_is_found_through_a_definition_and_called_by_its_alias():
    program, target = program_with("""
        datatype Entry = Pay(amount: int) | Skip
        function Post(s: seq<int>, e: Entry): seq<int> {
          match e case Pay(n) => s + [n] case Skip => s
        }
        lemma Target(s: seq<int>, e: Entry)
          ensures e.Skip? || L.Sum(Post(s, e)) == L.Sum(s) + e.amount
    """)

    calls = list(likely_lemma_calls(program, target, 20))

    assert calls[0] == "L.SumOfBoth(s, [e.amount]);"
    assert not any("Unfinished" in call for call in calls)


def test_a_lemma_that_rests_on_the_target_is_never_offered():
    program, target = program_with("""
        function Twice(n: int): int { n + n }
        lemma Target(n: int) ensures Twice(n) == 2 * n
        lemma Corollary(n: int) ensures Twice(n) - n == n { Between(n); }
        lemma Between(n: int) ensures true { Target(n); }
    """)

    assert likely_lemma_calls(program, target, 20) == {}


def test_arguments_of_another_type_do_not_match():
    program, target = program_with("""
        lemma Commutes(x: int, y: int) ensures x * y == y * x {}
        lemma Target(a: real, b: real) ensures a * b == b * a
    """)

    assert likely_lemma_calls(program, target, 20) == {}


def test_a_forall_is_introduced_with_its_range():
    proofs = proofs_of("""
        lemma Target() ensures forall a, b :: |a| > 1 ==> L.Sum(a + b) == L.Sum(b) + L.Sum(a)
    """)

    assert proofs[1].startswith("{\n  forall a, b | 1 < |a|\n    ensures L.Sum(a + b) == ")
    assert "L.SumOfBoth(a, b);" in proofs[1]


def test_the_hypothesis_follows_the_function_and_moves_an_index_with_the_sequence():
    proofs = proofs_of("""
        lemma Target(s: seq<int>, k: nat, x: int) requires k < |s|
          ensures L.Sum(s[k := x]) == L.Sum(s) - s[k] + x
    """)

    assert any("Target(s[1..], k - 1, x);" in proof for proof in proofs)


def test_an_induction_principle_gets_the_goal_as_its_predicate():
    proofs = proofs_of("""
        lemma ByInduction(n: int, p: int -> bool) requires forall i :: p(i) ensures p(n) {}
        lemma Target(x: int, y: int) requires 0 < y ensures x * x * y >= 0
    """)

    assert "{\n  ByInduction(y, u => 0 < u ==> 0 <= x * x * u);\n}" in proofs


def test_a_neighbours_proof_is_borrowed_with_the_names_exchanged():
    proofs = proofs_of("""
        function Evens(s: seq<int>): int
        function Odds(s: seq<int>): int
        lemma OfEvens(s: seq<int>) ensures Evens(s) >= 0 {
          // by induction
          if s != [] { OfEvens(s[1..]); assert Evens(s[1..]) >= 0; }
        }
        lemma Target(t: seq<int>) ensures Odds(t) >= 0
    """)

    assert "{\n  if t != [] { Target(t[1..]); assert Odds(t[1..]) >= 0; }\n}" in proofs


async def test_the_proof_that_is_delivered_has_only_what_it_needs(verifier):
    program, target = program_with("""
        lemma Target(a: seq<int>, b: seq<int>) ensures L.Sum(a + b) == L.Sum(b + a)
    """)

    attempt = await solve(verifier, program, target, seconds=300)

    assert sorted(attempt.answer.body.split("\n")[1:-1]) == [
        "  L.SumOfBoth(a, b);",
        "  L.SumOfBoth(b, a);",
    ]


@pytest.mark.parametrize(
    ("body", "added"),
    [
        pytest.param(
            """
            method Target(a: array<int>) modifies a
              ensures forall k :: 0 <= k < a.Length ==> a[k] == old(a[a.Length - 1 - k])
            {
              var i := 0;
              while i < a.Length - 1 - i {
                a[i], a[a.Length - 1 - i] := a[a.Length - 1 - i], a[i];
                i := i + 1;
              }
            }
            """,
            "invariant forall k :: i <= k <= a.Length - 1 - i ==> a[k] == old(a[k])",
            id="in place",
        ),
        pytest.param(
            """
            method Target(i: nat, n: nat) requires i <= n {
              if i < n { Target(i + 1, n); }
            }
            """,
            "decreases n - i",
            id="termination",
        ),
    ],
)
async def test_a_repair_adds_the_missing_proof_text(verifier, body, added):
    program = program_of(dedent(body))
    errors = (await verifier.run(program)).errors

    attempt = await solve(verifier, program, program.find("Target"), errors=errors, seconds=300)

    assert attempt.verdict.status is Status.ACCEPTED
    assert added in attempt.verdict.source.text


@pytest.mark.dafny4
async def test_a_lemma_of_the_standard_library_is_found(verifier):
    program = program_of("""
        module Rows {
          import Std.Collections.Seq
          lemma Target(a: seq<seq<int>>, b: seq<seq<int>>)
            ensures |Seq.Flatten(a + b)| == |Seq.Flatten(a)| + |Seq.Flatten(b)|
        }
    """)
    program = replace(program, options={"standard-libraries": True})

    in_sight = await verifier.with_standard_library(program)

    assert "Seq.LemmaFlattenConcat(a, b);" in likely_lemma_calls(
        in_sight, program.find("Target"), 2
    )


async def test_proofs_of_different_conjuncts_are_joined(verifier):
    program, target = program_with("""
        function Price(item: int): int
        lemma {:axiom} Costs(item: int) ensures Price(item) > 0
        lemma Target(a: int, b: int) ensures Price(a) > 0 && Price(b) > 0
    """)
    batch = Batch(verifier, program, target)
    steps = ("", "Costs(a);", "Costs(b);")
    drafts = [batch.add([Line("{"), Line(step), Line("}")]) for step in steps]
    await batch.run(time.monotonic() + 300, drafts)

    assert joined_proof(drafts[:2]) is None
    assert as_text(joined_proof(drafts).lines) == "{\nCosts(a);\nCosts(b);\n}"


def test_two_calls_that_go_on_to_the_same_part_change_their_arguments_together():
    proofs = proofs_of("""
        function Run(n: int, s: seq<int>): int decreases s {
          if s == [] then n else Run(n + s[0], s[1..])
        }
        lemma Target(a: int, b: int, s: seq<int>) requires a <= b ensures Run(a, s) <= Run(b, s)
    """)

    assert any("Target(a + s[0], b + s[0], s[1..]);" in proof for proof in proofs[:3])


def test_a_function_is_passed_only_where_it_takes_as_many_arguments():
    program, target = program_with("""
        function Of(f: int -> int): int
        lemma Known(f: int -> int, g: (int, int) -> int) ensures Of(f) > 0 { }
        lemma Target(f: int -> int) ensures Of(f) >= 0
    """)

    assert likely_lemma_calls(program, target, 5) == {}


def test_a_goal_about_a_long_match_gets_the_lemma_of_each_case():
    cases = range(25)
    steps = (
        f"function Do{n}(x: int): int\nlemma Keeps{n}(x: int) ensures Fine(Do{n}(x)) {{ }}\n"
        for n in cases
    )
    proofs = proofs_of(
        f"predicate Fine(x: int)\ndatatype Step = {' | '.join(f'S{n}' for n in cases)}\n"
        f"{''.join(steps)}function Do(x: int, s: Step): int {{ match s"
        f"{''.join(f' case S{n} => Do{n}(x)' for n in cases)} }}\n"
        "lemma Target(x: int, s: Step) ensures Fine(Do(x, s))\n"
    )

    assert any(all(f"Keeps{n}(x);" in proof for n in cases) for proof in proofs[:3])


def test_a_type_parameter_stands_for_one_type_in_all_arguments():
    program, target = program_with("""
        predicate Has<T>(s: seq<T>, x: T)
        lemma {:axiom} Kept<T>(s: seq<T>, x: T, other: T) requires x != other ensures Has(s, x)
        lemma Target(flag: bool, s: seq<int>, x: int, y: int) ensures Has(s, x)
    """)

    calls = likely_lemma_calls(program, target, 20)

    assert "Kept(s, x, y);" in calls
    assert not any("flag" in call for call in calls)


def test_only_a_value_of_the_targets_own_type_parameter_is_passed_for_it():
    program, target = program_with("""
        function Run<S>(step: S -> S, s: S): S
        lemma {:axiom} Fixed<S>(step: S -> S, s: S, other: S) ensures Run(step, s) == other
        lemma Target<S>(flag: bool, step: S -> S, s: S, t: S) ensures Run(step, s) != s
    """)

    calls = likely_lemma_calls(program, target, 20)

    assert set(calls) == {"Fixed(step, s, s);", "Fixed(step, s, t);"}


def test_a_module_is_called_by_its_own_name_and_not_through_a_neighbour_that_imports_it():
    program = program_of("""
        module Lib {
          module Actions { import Collections.Seq }
          module Collections {
            module Seq { predicate Open(n: int)  lemma {:axiom} Opened(n: int) ensures Open(n) }
          }
        }
        module User { import Lib  lemma Target(n: int) ensures Lib.Collections.Seq.Open(n) }
    """)

    calls = likely_lemma_calls(program, program.find("Target"), 20)

    assert list(calls) == ["Lib.Collections.Seq.Opened(n);"]


def test_an_argument_of_another_synonym_is_a_last_choice():
    program, target = program_with("""
        type ListId = nat
        type TaskId = nat
        predicate Open(n: int)
        lemma {:axiom} Opened(n: int, list: ListId) ensures Open(n)
        lemma Target(n: int, task: TaskId, home: ListId) ensures Open(n)
    """)

    assert next(iter(likely_lemma_calls(program, target, 20))) == "Opened(n, home);"


async def test_a_postcondition_that_fails_ends_a_draft_and_is_no_fault_of_a_guess(verifier):
    program, target = program_with("""
        function Price(item: int): int
        lemma {:axiom} Costs(item: int) requires item > 0 ensures Price(item) > 0
        lemma Target(a: int, b: int) ensures Price(a) > 0
    """)
    guesses = [Line(f"if {n} > 0 {{\n  Costs({n});\n}}", guess=True) for n in "ab"]
    batch = Batch(verifier, program, target)
    draft = batch.add([Line("{"), *guesses, Line("}")])

    await batch.run(time.monotonic() + 300, [draft])

    assert not batch.is_open(draft)
    assert draft.lines[1:-1] == guesses
    assert draft.unmet == ["lemma TargetCandidate0(a: int, b: int) ensures Price(a) > 0"]


def test_a_call_comes_after_the_one_that_gives_its_precondition():
    proofs = proofs_of("""
        function Step(n: int): int
        function Size(n: int): int
        predicate Valid(n: int)
        lemma {:axiom} Keeps(n: int) requires Valid(n) ensures Valid(Step(n))
        lemma {:axiom} Sized(n: int) requires Valid(n) ensures Size(n) > 1
        lemma Target(n: int) requires Valid(n) ensures Size(Step(Step(n))) > 0
    """)
    calls = [re.findall(r"(?:Keeps|Sized)\(.*\);", proof) for proof in proofs]

    assert ["Keeps(n);", "Keeps(Step(n));", "Sized(Step(Step(n)));"] in calls


def test_of_lemmas_that_say_as_much_a_near_and_unused_one_is_called_first():
    lemmas = (f"lemma {{:axiom}} {name}(n: int) ensures Size(n) > 1" for name in "ABCD")
    program, target = program_with(
        "function Size(n: int): int\n{}\n{}\n{}\nlemma User() {{ C(0); }}\n{}\n".format(*lemmas)
        + "lemma Target(n: int) ensures Size(n) > 0\n"
    )

    assert list(likely_lemma_calls(program, target, 4)) == ["D(n);", "B(n);", "A(n);", "C(n);"]


def test_a_call_is_offered_once_under_the_shorter_name_of_its_argument():
    program, target = program_with("""
        function Size(n: int): int
        function Step(n: int): int
        lemma {:axiom} Sized(n: int) ensures Size(n) > 1
        lemma Target(n: int, next: int) requires next == Step(n) ensures Size(next) > 0
    """)

    assert list(likely_lemma_calls(program, target, 4)) == ["Sized(next);"]


def test_a_lemma_is_not_called_for_what_it_requires():
    program, target = program_with("""
        predicate Below(a: int, b: int)
        lemma {:axiom} Transitive(a: int, b: int, c: int)
          requires Below(a, b) && Below(b, c) ensures Below(a, c)
        lemma Target(a: int, c: int) requires Below(c, c) ensures Below(a, c)
    """)

    assert "Transitive(a, c, c);" not in likely_lemma_calls(program, target, 20)


def calls_of(rule, text):
    return [written(hint.term) for hint in rule(Case.of(Vocabulary(*program_with(text))))]


def test_a_calculation_goes_on_from_the_rewritten_term_and_takes_no_doubtful_step():
    calls = calls_of(
        calculation,
        """
        function Zip(n: int): int
        function Unzip(n: int): int
        function Lock(n: int): int
        function Unlock(n: int): int
        lemma {:axiom} Unzips(n: int) ensures Unzip(Zip(n)) == n
        lemma {:axiom} Unlocks(n: int) ensures Unlock(Lock(n)) == n
        lemma {:axiom} Grows(n: int) requires n > 9 ensures Zip(n) > n
        lemma Target(n: int) ensures Unzip(Unlock(Lock(Zip(n)))) == n
        """,
    )

    assert calls == ["Unlocks(Zip(n))", "Unzips(n)"]


def test_the_best_calls_are_also_tried_without_those_in_a_forall():
    text = """
        function Size(n: int): int
        lemma {:axiom} Sized(n: int) ensures Size(n) > 1
        lemma Target(n: int) requires forall i :: Size(i) < n ensures Size(n + 1) > 0
    """

    assert calls_of(best(3), text) == ["Sized(n + 1)", "Sized(i)"]
    assert calls_of(best_ground(3), text) == ["Sized(n + 1)"]


def test_instances_of_a_premise_are_also_tried_before_the_best_calls():
    proofs = proofs_of("""
        predicate Known(n: int)
        function Size(n: int): int
        lemma {:axiom} Sized(n: int) requires Known(n) ensures Size(n) > 1
        lemma Target(n: int) requires forall i :: i > 0 ==> Known(i) requires n > 0
          ensures Size(n) > 0
    """)

    assert any(re.search(r"assert Known\(n\);.*Sized\(n\);", each, re.DOTALL) for each in proofs)


def test_arithmetic_lemmas_are_called_on_the_terms_that_earlier_ones_bring_in():
    calls = calls_of(
        arithmetic,
        """
        lemma {:axiom} Divides(x: int, d: int) requires d != 0 ensures x == d * (x / d) + x % d
        lemma {:axiom} Commutes(x: int, y: int) ensures x * y == y * x
        lemma {:axiom} All() ensures forall x: int, y: int :: x * y == y * x
        lemma Target(n: int, k: int) requires k > 0 ensures n % k <= n || n < 0
        """,
    )

    assert calls == ["Divides(n, k)", "Commutes(k, n / k)"]
