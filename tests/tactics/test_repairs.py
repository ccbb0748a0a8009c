"""A repair adds hints where the proof fails, and leaves the person's text as it is."""

from textwrap import dedent

import pytest

from lemmabot.dafny.run.dialect import Dialect
from lemmabot.tactics import solve
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.methods.bodies import goal_of
from lemmabot.tactics.repairs import repairs_for
from tests.support.dafny import program_of

SUM = "function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }\n"
EMPTY_ELSE = """
    lemma Target(a: seq<int>, b: seq<int>) ensures Sum(a + b) == Sum(a) + Sum(b)
    {
      // By induction on a.
      if a == [] {
        assert a + b == b;
      } else {
        // The step.
    +   assert (a + b)[1..] == a[1..] + b;
    +   Target(a[1..], b);
      }
    }
"""
PREFIX = """
    method Target(a: array<int>) returns (bag: multiset<int>) ensures bag == multiset(a[..])
    {
      bag := multiset{};
      var i := 0;
      while i < a.Length invariant 0 <= i <= a.Length && bag == multiset(a[..i]) {
        bag, i := bag + multiset{a[i]}, i + 1;
      }
    + assert a[..i] == a[..];
    }
"""
ONE_LINE = """
    method Target(s: seq<int>) returns (t: int) ensures t == Sum(s)
    {
      var i := 0; t := 0;
      while i < |s| { t, i := t + s[i], i + 1; }  // adds up
      if t > 0 {} else { return; }
    }
"""
MISSING_CASE = """
    datatype Tree = Leaf | Node(left: Tree, right: Tree)
    function Size(t: Tree): int { if t.Leaf? then 1 else Size(t.left) + Size(t.right) }
    lemma {:induction false} Target(t: Tree) ensures Size(t) > 0
    {
      match t
      case Leaf =>  // nothing to show
    + case Node(left, right) =>
    +   Target(left);
    +   Target(right);
    }
"""


def before_and_after(text):
    lines = (SUM + dedent(text)).splitlines()
    before = "\n".join(line for line in lines if not line.startswith("+"))
    return program_of(before), program_of("\n".join(lines).replace("\n+", "\n "))


def body_of(program):
    target = program.find("Target")
    return target.source.slice(target.body)


def repairs_of(program):
    return list(repairs_for(goal_of(program, program.find("Target"), Dialect(False, True)), ()))


@pytest.mark.parametrize("text", [EMPTY_ELSE, PREFIX, ONE_LINE], ids=["else", "loop", "one line"])
def test_without_its_new_lines_each_edit_is_the_persons_own_text(text):
    program, _ = before_and_after(text)

    edits = [each.lines for each in repairs_of(program) if each.lines[0].is_given]

    assert len(edits) > 2
    assert {as_text([line for line in e if line.is_given]) for e in edits} == {body_of(program)}


def test_a_missing_case_is_added_with_its_hints():
    program, repaired = before_and_after(MISSING_CASE)

    assert body_of(repaired) in [as_text(each.lines) for each in repairs_of(program)]


@pytest.mark.dafny4
@pytest.mark.parametrize("text", [EMPTY_ELSE, PREFIX], ids=["else", "loop"])
async def test_a_repair_adds_only_what_is_missing_where_it_is_missing(verifier, text):
    program, repaired = before_and_after(text)
    errors = (await verifier.run(program)).errors

    attempt = await solve(verifier, program, program.find("Target"), errors=errors, seconds=300)

    assert attempt.answer.body == body_of(repaired)


@pytest.mark.parametrize(
    ("text", "measure"),
    [
        pytest.param(
            """method Target(a: array<int>) {
              var i, found := 0, false;
              while i < a.Length && !found { found := a[i] < 0; if !found { i := i + 1; } }
            }""",
            "decreases a.Length - i, !found",
            id="a loop that stops on a flag",
        ),
        pytest.param(
            "method Target(n: int) { if n < 0 { Target(-n); } else if n > 0 { Target(n - 1); } }",
            "n < 0, n",
            id="a recursion that changes the sign",
        ),
        pytest.param(
            """method Target(a: array?<int>, i: nat) requires a != null && i <= a.Length {
              if i < a.Length { Target(a, i + 1); }
            }""",
            "a.Length - i",
            id="an array that may be null",
        ),
    ],
)
async def test_a_missing_measure_is_found(verifier, text, measure):
    program = program_of(text)
    target = program.find("Target")

    attempt = await solve(verifier, program, target, errors=(await verifier.run(program)).errors)

    assert measure in attempt.answer.body + attempt.answer.decreases
