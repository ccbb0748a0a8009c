"""What the base already had never blocks, and never covers for anything new."""

from tests.support.proofs import case_of, check, side_by_side, summary, weight_of

WRONG = "method M(x: int) returns (r: int)\n  ensures r > x\n{\n  r := x;\n}"
STUCK = "lemma L(x: int) ensures x > 0 { assert false; }"
OPEN = "predicate P(x: int) { x > 0 }\nlemma L(x: int) ensures P(x)\n"
ASSUMING = "method M(x: int) returns (r: int) ensures r > 0 { assume x > 0; r := x; }"
CALLING = "method Get() returns (x: int) { x := 1; }\nmethod M() { var x := Get(); assume x > 0; }"
LOOPING = "method M() { var i := 0; while i < 9 { assume i != 10; i := i + 1; } }"
AXIOM = "predicate P(x: int) { x > 0 }\nlemma {:axiom} L(x: int) ensures P(x)\n"
UNCHECKED = "method {:verify false} M() returns (r: int) ensures r > 0 { r := 1; }"
USER = "\nlemma User(x: int) ensures x > 0 { L(x); }"

CASES = {
    "Moved": (WRONG, f"\n\n{WRONG}", ["old error"]),
    "Reformatted": (WRONG, WRONG.replace("r > x", "r >\n x").replace("\n{\n", " {"), ["old error"]),
    "RenamedParameter": (WRONG, WRONG.replace("x", "y"), ["old error"]),
    "BodyEdited": (WRONG, WRONG.replace(":= x", ":= x - 1"), ["error to accept"]),
    "Broken": (WRONG.replace(":= x", ":= x + 1"), WRONG, ["error"]),
    "SecondFailure": (
        WRONG,
        WRONG.replace("r := x;", "r := x; assert x > 3;"),
        ["error to accept"],
    ),
    "NewClaimBehindAnOldFailure": (
        *(STUCK, STUCK.replace("x > 0", "x > 0 && false")),
        ["contract-change noted", "error to accept"],
    ),
    "StillWithoutABody": (OPEN, OPEN, ["old unfinished"]),
    "RestatedBeneath": (
        *(OPEN, OPEN.replace("{ x > 0 }", "{ false }")),
        ["assumption to accept", "contract-change noted", "old unfinished"],
    ),
    "NewlyWithoutABody": (OPEN + "{ assume x > 0; }", OPEN, ["unfinished"]),
    "LeansOnOldDebt": (OPEN, OPEN + USER, ["assumption to accept", "old unfinished"]),
    "OldAssume": (ASSUMING, ASSUMING.replace("x", "y").replace("M(", "N("), ["old assumption"]),
    "OtherAssume": (ASSUMING, ASSUMING.replace("x > 0", "x > 1"), ["assumption to accept"]),
    "GuardAboveAnAssumeRemoved": (
        *(ASSUMING.replace("{ a", "{ if x < 1 { return 1; } a"), ASSUMING),
        ["assumption to accept"],
    ),
    "AssertionAboveAnAssume": (
        *(ASSUMING, ASSUMING.replace("{ a", "{ assert x == x; a")),
        ["old assumption"],
    ),
    "CodeBelowAnAssume": (ASSUMING, ASSUMING.replace(":= x", ":= x + 1"), ["old assumption"]),
    "CalleeAboveAnAssume": (CALLING, CALLING.replace(":= 1", ":= 0"), ["assumption to accept"]),
    "CodeBelowAnAssumeInALoop": (LOOPING, LOOPING.replace("+ 1", "+ 2"), ["assumption to accept"]),
    "OldAxiom": (AXIOM, AXIOM + USER, ["contradiction", "old assumption"]),
    "AxiomRestated": (
        *(AXIOM, AXIOM.replace("{ x > 0 }", "{ false }")),
        ["assumption to accept", "contract-change noted"],
    ),
    "UncheckedCodeEdited": (UNCHECKED, UNCHECKED.replace("1", "0"), ["assumption to accept"]),
}


async def test_only_what_is_new_counts(verifier):
    base, head = ({"a.dfy": side_by_side(CASES, side)} for side in (0, 1))

    result = await check(verifier, base, head)

    found = {
        name: sorted(weight_of(f) for f in result.findings if case_of(f) == name) for name in CASES
    }
    assert found == {name: case[2] for name, case in CASES.items()}


async def test_debt_follows_a_renamed_file(verifier):
    result = await check(verifier, {"a.dfy": WRONG}, {"a.dfy": None, "src/b.dfy": WRONG})

    assert summary(result) == [("M", "old error")]


async def test_a_failing_namesake_in_another_file_does_not_cover_for_restated_debt(verifier):
    base = {"open.dfy": OPEN, "stuck.dfy": STUCK}
    edits = {"open.dfy": OPEN.replace("x > 0", "false"), "stuck.dfy": f"{STUCK} const c := 1"}

    assert ("L", "assumption to accept") in summary(await check(verifier, base, edits))


async def test_the_base_is_not_verified_when_the_head_passes(fresh_verifier):
    result = await check(
        fresh_verifier, {"a.dfy": WRONG}, {"a.dfy": WRONG.replace(":= x", ":= x + 1")}
    )

    assert (result.findings, result.proved, fresh_verifier.runs_started) == ((), 1, 1)


async def test_an_old_type_error_is_debt_until_the_file_is_edited(verifier):
    base = {"a.dfy": "const c: bool := 1\nlemma Kept() ensures true {}\n"}

    remarked = await check(verifier, base, {"a.dfy": "// A remark.\n" + base["a.dfy"]})
    extended = await check(verifier, base, {"a.dfy": base["a.dfy"] + "lemma L() ensures false {}"})
    shortened = await check(verifier, base, {"a.dfy": "const c: bool := 1\n"})

    assert (summary(remarked), remarked.proved) == ([], 0)
    assert "type error" in extended.unchecked["a.dfy"]
    assert summary(extended) == [("a.dfy", "undecided"), ("c", "old error")]
    assert summary(shortened) == [("Kept", "contract-change to accept"), ("c", "old error")]
