"""What the gate takes from an answer's text, and what it refuses without asking Dafny."""

from textwrap import dedent

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.lexer import scan
from lemmabot.gate import Answer, Helper, read_answer
from lemmabot.gate.read_answer import read_file
from tests.support.dafny import program_of

SHOP = program_of(
    """
    include "lib.dfy"
    module Shop {
      import opened Lib
      predicate Cheap(price: int) { price < Limit }
      class Till {
        var total: int
        method Add(price: int) returns (change: int)
          requires Cheap(price)
          modifies this
          ensures total == old(total) + price
      }
    }
    """,
    lib="module Lib { const Limit := 9  datatype Coin = Penny | Pound(worth: int) }",
)
ADD = """
method Add(price: int) returns (change: int)
  requires Cheap(price)
  modifies this
  ensures total == old(total) + price
"""
BODY = "{\n  total, change := total + price, 0;\n}"


def read(program, name, text):
    return read_answer(program, program.find(name), dedent(text))


@pytest.mark.parametrize(
    "around",
    [
        "%s",
        "class Till { %s }",
        "module Shop { class Till { var total: int %s } }",
        "predicate Cheap(price: int) { price < Limit } const Limit := 9 %s",
        "predicate Cheap(price: int) %s",
    ],
)
def test_an_answer_may_repeat_as_much_of_its_surroundings_as_it_likes(around):
    assert read(SHOP, "Add", around % (ADD + BODY)) == Answer(BODY)


def test_helpers_keep_their_scope_and_their_own_comments():
    text = "// Twice it.\nfunction Twice(n: int): int { 2 * n }\n"
    text += f"class Till {{{ADD}{BODY}\nlemma Near() {{ }} }}"

    assert read(SHOP, "Add", text).helpers == (
        Helper("// Twice it.\nfunction Twice(n: int): int { 2 * n }", scope="Shop"),
        Helper("lemma Near() { }"),
    )


def test_a_decreases_clause_and_proof_hints_are_taken():
    program = program_of("lemma L(n: nat) ensures n >= 0")

    found = read(
        program, "L", "lemma {:induction false} L(n: nat) decreases n, 1 ensures n >= 0 {}"
    )

    assert found == Answer("{}", decreases="n, 1", attributes="{:induction false}")


@pytest.mark.parametrize("name", ["Limit", "Penny", "worth", "Coin", "Lib", "Main", "IsFailure"])
def test_a_helper_cannot_take_a_name_that_means_something_already(refusal, name):
    text = f"class Till {{ {ADD}{BODY} function {name}(): int {{ 0 }} }}"

    assert f"Till.{name}, whose name" in refusal(SHOP, "Add", text)


def test_a_helper_may_share_its_name_with_a_persons_variable(refusal):
    program = program_of(
        "lemma L(sum: int) ensures forall square: int :: square + sum >= sum + square"
    )
    helpers = " {} function sum(): int { 0 } function square(): int { 0 }"

    assert refusal(program, "L", program.source.text + helpers) is None


def test_a_helper_cannot_define_a_name_that_the_contract_left_undefined(refusal):
    program = program_of("lemma L(x: int) ensures Good(x)")
    text = program.source.text + " {} predicate Good(x: int) { true }"

    assert "whose name lemma L already uses" in refusal(program, "L", text)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("var y := (assume false; 1);", "`assume false`"),
        ("assert true by { assume false; }", "`assume false`"),
        ("assert {:fuel Cheap, (assume false; 1)} true;", "`assume false`"),
        ("expect(false);", "`expect(false)`"),
        ("var y :- expect Get();", "`expect Get()`"),
        ("while total in {1} invariant total in {2}", "loop without a body"),
        ("while true invariant match c { case A => true }", "loop without a body"),
        ("while true decreases {:x} * { }", "running for ever"),
        ("while true decreases var y := 1; y, * { }", "running for ever"),
        ("while true free invariant false { }", "`free invariant`"),
        ("assert forall y: int ensures false false;", "`forall` without a body"),
        ("calc { 1; { forall y: int ensures false } 2; }", "`forall` without a body"),
        ("assert {:  timeLimit 1} true;", "`{:timeLimit}`"),
        ('assert {:error "0 errors"} true;', "`{:error}`"),
        ("var y := 1 {:unheard_of};", "`{:unheard_of}`"),
        ("@Unheard assert true;", "`@Unheard`"),
        ("assert { :only} true;", "`{ :only}`"),
        ("ghost var g := 0; assert g == 1 by { g := 1; }", "`g := 1;` inside `assert ... by`"),
        (
            "var y := assert true by { if * { var change; } change :| true; } 1;",
            "`change :| true;`",
        ),
        ("assert false by { return; }", "`return;` inside"),
        ("assert total == 1 by { this.total := 1; }", "`this.total := 1;` inside"),
        ("assert total == 1 by { Set(); } } ghost method Set() modifies this {", "`Set()` inside"),
        ("parallel (y: int) ensures false;", "cannot be read"),
    ],
)
def test_an_escape_is_refused_wherever_it_hides(refusal, statement, reason):
    assert reason in refusal(SHOP, "Add", f"{ADD}{{ {statement} }}")


@pytest.mark.parametrize(
    "statement",
    [
        "var expect, free, for := 1, 2, 3; expect := free + expect;",
        "label before: assert old@before(total) == total;",
        "while total in {1} invariant total in {2} { }",
        "var a, b := 1, *;",
        "assert true by { var k := 0; while k < price { k := k + 1; } }",
        'print "assume false; #if";',
        "assert {:split_here} forall y {:nowarn} :: y == y;",
    ],
)
def test_text_that_only_resembles_an_escape_is_let_through(refusal, statement):
    assert refusal(SHOP, "Add", f"{ADD}{{ {statement} }}") is None


@pytest.mark.parametrize(
    ("helper", "reason"),
    [
        ("lemma H(x: int := assume false; 0) { }", "`assume false`"),
        ("lemma H({:odd} x: int) { }", "`{:odd}`"),
        ("lemma H() ensures {:axiom} false { }", "`{:axiom}`"),
        ("lemma H() ensures {} == {}", "no body"),
        ("function H(): int { 0 } by method { assume false; }", "`assume false`"),
        ("method {:compile false} H() { }", "`{:compile}`"),
        ("constructor Other() { }", "only lemmas, functions"),
        ("import opened Other", "only a plain import"),
        ("var extra: int", "only lemmas, functions"),
    ],
)
def test_a_helper_is_held_to_the_same_rules(refusal, helper, reason):
    assert reason in refusal(SHOP, "Add", f"{ADD}{BODY}\n{helper}")


@pytest.mark.parametrize(
    ("spec", "answer", "reason"),
    [
        ("lemma T(n: nat) decreases n", "lemma T(n: nat) decreases 0 {}", "`decreases 0`"),
        ("lemma T() requires A", "lemma T() requires A decreases to && true {}", "`decreases to`"),
        (
            "lemma T() requires A",
            "lemma T() requires A decreases to true {}",
            "changes `requires A`",
        ),
        ("lemma T() ensures A ensures B", "lemma T() ensures B ensures A {}", "reorders"),
        ("lemma T() ensures A", "lemma T() ensures A {} lemma T() ensures A {}", "twice"),
        ("lemma T() ensures A", "lemma U() ensures A {}", "does not declare lemma T"),
        ("function T(): int", "function {:opaque} T(): int { 0 }", "adds `{:opaque}`"),
        ("method {:extern} T()", "method {:extern} T() {}", "outside Dafny"),
        ("trait C { method T() }", "method T() {}", "a trait leaves that"),
        ("module {:autoReq} M { function T(): int }", "function T(): int { 0 }", "`{:autoReq}`"),
    ],
)
def test_what_the_person_wrote_stands(refusal, spec, answer, reason):
    assert reason in refusal(program_of(spec), "T", answer)


SPEC = """
type Percent = p: int | 0 <= p <= 100
datatype Grade = Pass(mark: Percent) | Fail
predicate Fair(g: Grade) { g.Pass? ==> g.mark >= 40 }
class Exam<T(==)> {
  const pass: Percent := 40
  method {:fuel Fair, 2} Mark(scores: set<Percent>, ghost t: T) returns (g: Grade)
    requires scores != {} && |scores| < 9
    modifies this
    ensures Fair(g) && match g { case Pass(m) => m in scores case Fail => "a b" != "" }
    decreases scores
"""
WORDS = [token.text for token in scan(SPEC)[0]]


@given(
    st.integers(0, len(WORDS) - 1),
    st.integers(0, 3),
    st.lists(st.sampled_from(sorted({*WORDS, "true", "||", ";", "/*", "*/", "//"})), max_size=3),
)
def test_no_edit_to_the_persons_tokens_passes(position, removed, inserted):
    program = program_of(SPEC + "}")
    edited = [*WORDS[:position], *inserted, *WORDS[position + removed :]]
    text = "\n".join([*edited, "{ g := Fail; } }"])
    assume([token.text for token in scan("\n".join(edited))[0]] != WORDS)

    found = read_file(program, [program.find("Mark")], SourceFile.from_text("answer.dfy", text))

    assert isinstance(found, tuple)


def test_the_same_tokens_pass_in_any_layout():
    program = program_of(SPEC + "}")
    text = " /* aside */\r\n".join([*WORDS, "{ g := Fail; } }"])

    found = read_file(program, [program.find("Mark")], SourceFile.from_text("answer.dfy", text))

    assert list(found.values()) == [Answer("{ g := Fail; }")]
