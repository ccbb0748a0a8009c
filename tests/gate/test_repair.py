"""On a body that a person wrote, only proof text may change."""

import pytest

from lemmabot.gate import Answer, Status, admit, read_answer, splice
from tests.support.dafny import program_of

HEADER = "method Count(n: nat) returns (r: nat, ghost steps: nat) modifies this ensures r == n"
LOOP = "r := 0; while r < n { r := r + 1; }"


def counter(body):
    return program_of(f"""
        class Counter {{
          var seen: nat
          ghost var history: seq<nat>
          lemma Fact(n: nat) {{ }}
          method Bump() returns (b: nat) modifies this {{ seen := seen + 1; b := seen; }}
          {HEADER} {{ {body} }}
        }}
    """)


@pytest.mark.parametrize(
    "body",
    [
        "r := 0; while r < n invariant r <= n decreases n - r { r := r + 1; }",
        f"assert n >= 0 by {{ var k := n; Fact(k); }} {LOOP} calc {{ r; n; }} reveal F();",
        f"{LOOP} if n > 0 {{ Fact(n); }} else {{ assert r == 0; }} this.Fact(0);",
        f"{LOOP} forall k | 0 <= k < n ensures k < r {{ Fact(k); }}",
        f"ghost var k := 0; while k < n {{ k := k + 1; }} label here: {LOOP}",
        "r, steps := 0, 0; while r < n { history := history + [r]; r := assert r < n; r + 1; }",
        f"{LOOP} match n {{ case 0 => Fact(0); case _ => }}",
    ],
)
def test_proof_text_may_be_added(refusal, body):
    assert refusal(counter(LOOP), "Count", f"{HEADER} {{ {body} }}") is None


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("r := n;", "changes `r := 0;"),
        (LOOP.replace("<", "!="), "to `while r != n {`"),
        (f"{LOOP} seen := 0;", "adds `seen := 0;`"),
        (f"{LOOP} print r;", "adds `print r;`"),
        (f"if n == 0 {{ Fact(0); return; }} {LOOP}", "return;"),
        (f"{LOOP} ghost var b := Bump();", "Bump()"),
        (f"{LOOP} steps := Bump();", "Bump()"),
        (f"{LOOP} var k := n;", "must be a `ghost var`"),
        ("r := 0; while r < n { ghost var r := 0; r := r + 1; }", "removes `while r < n"),
        (f"{LOOP} expect r == n;", "`expect r == n`"),
    ],
)
def test_what_executes_may_not_change(refusal, body, reason):
    assert reason in refusal(counter(LOOP), "Count", f"{HEADER} {{ {body} }}")


def test_a_persons_assume_has_to_go_and_their_expect_has_to_stay(refusal):
    program = counter(f"expect n < 9; {LOOP} assume r == n;")

    def repair(body):
        return refusal(program, "Count", f"{HEADER} {{ {body} }}")

    assert repair(f"expect n < 9; {LOOP}") is None
    assert "`assume r == n`" in repair(f"expect n < 9; {LOOP} assume r == n;")
    assert "removes `expect n < 9;`" in repair(LOOP)


def test_a_function_keeps_its_value_even_if_it_is_ghost(refusal):
    header = "ghost function F(x: int): int"
    program = program_of(f"{header} {{ x / 2 }}")

    assert refusal(program, "F", f"{header} {{ ghost var y := x; L(y); x / 2 }}") is None
    assert "Only proof text" in refusal(program, "F", f"{header} {{ ghost var x := 0; x / 2 }}")


def test_all_of_a_lemma_is_proof_text(refusal):
    program = program_of("lemma L(n: nat) decreases n { var k := n; }")

    assert refusal(program, "L", "lemma L(n: nat) decreases n + 1 { if n > 0 { return; } }") is None


async def test_a_repair_replaces_a_wrong_decreases_and_the_mark_that_hid_it(verifier):
    good = "function Gap(a: int, b: int): nat\n  decreases b - a\n"
    body = "{\n  if a >= b then 0 else 1 + Gap(a + 1, b)\n}\n"
    bad = good.replace("b - a", "a").replace("function", "function {:verify false}")
    program = program_of(bad + body)
    target = program.find("Gap")

    admission = await admit(verifier, program, target, read_answer(program, target, good + body))

    assert admission.status is Status.ACCEPTED
    assert admission.source.text == good + body


def test_a_lemma_that_claims_only_its_assertions_keeps_them(refusal):
    program = program_of("lemma Test(n: int) { assert n * n >= n; }")

    assert refusal(program, "Test", "lemma Test(n: int) { assert n * n >= n by { } }") is None
    assert "keep `n * n >= n`" in refusal(program, "Test", "lemma Test(n: int) { assert true; }")


BY_METHOD = "function Twice(n: nat): nat { %s } by method { return n + n; }"


@pytest.mark.parametrize("placeholder", ["", "/* TODO */"])
def test_a_new_function_body_leaves_the_persons_by_method_alone(refusal, placeholder):
    program, answer = program_of(BY_METHOD % placeholder), BY_METHOD % "2 * n"

    assert refusal(program, "Twice", answer.replace("return", "assert n >= 0; return")) is None
    assert "Only proof text may change" in refusal(program, "Twice", answer.replace("n + n", "0"))
    assert splice(program, program.find("Twice"), Answer("{ 2 * n }")).text == answer
