"""What Dafny has to show before an answer is accepted."""

from dataclasses import replace

import pytest

from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.gate import (
    Answer,
    Helper,
    Status,
    admit,
    examine,
    judge_answer,
    splice,
    vacuous_among,
)
from lemmabot.gate.verify import _without_only
from tests.support.dafny import program_of

NEXT = "method Next(x: int) returns (r: int)\n  ensures r > x\n"


async def admitted(verifier, text, name, answer):
    program = program_of(text)
    return await admit(verifier, program, program.find(name), answer)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer("|| true { r := x; }"), "to `ensures r > x || true`"),
        (Answer("requires false { }"), "adds `requires false`"),
        (Answer("{ r := x; }", decreases="x requires false"), "adds `requires false`"),
        (Answer("{ r := x; }", decreases="x, *"), "allows running for ever"),
        (Answer("{ r := x; }", attributes="{:verify false}"), "`{:verify false}`"),
        (Answer("{ r := x; } const c := 1"), "adds const c"),
        (Answer("{ r := x; } /*"), "never closed"),
        (Answer("{ r := x; } }"), "not part of any declaration"),
        (Answer("{ r\u00a0:= x; }"), "U+00A0"),
        (Answer("{ }" + "".join(f" lemma L{n}() {{}}" for n in range(101))), "limit of 100"),
        (Answer("{ r := x;"), "cannot be read"),
        (Answer(""), "without a body"),
        (Answer("{ }", helpers=(Helper("lemma L() ensures false"),)), "which has no body"),
        (Answer("{ /*\n\u200b#if X\n*/ }"), "preprocessor"),
        (Answer("{" * 300 + "}" * 300), "nest deeper than the limit"),
        (Answer("{" + " r := x;" * 30_000 + "}"), "more than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_the_spliced_file_is_checked_whoever_built_the_answer(fresh_verifier, answer, reason):
    admission = await admitted(fresh_verifier, NEXT, "Next", answer)

    assert admission.status is Status.REFUSED
    assert reason in " ".join(admission.reasons)
    assert fresh_verifier.runs_started == 0


@pytest.mark.parametrize(
    "text",
    [
        f"module {{:verify false}} M {{ {NEXT} }}",
        NEXT.replace("method", "method {:ignore}"),
        NEXT.replace("method", "method {:selective_checking}"),
    ],
)
async def test_nothing_is_proved_where_the_person_switched_checks_off(verifier, text):
    admission = await admitted(verifier, text, "Next", Answer("{ r := x; }"))

    assert admission.status is Status.REFUSED
    assert "Remove that first" in admission.reasons[0]


def test_a_persons_only_mark_is_taken_off_the_copy_that_is_verified():
    program = program_of("lemma {:only} A() { }\n@VerifyOnly lemma B() { }")

    copy, wanted = _without_only(program, program.declarations[1:])

    assert copy.source.text == "lemma         A() { }\n            lemma B() { }"
    assert wanted == [copy.find("B")]


async def test_a_right_answer_costs_one_run_and_loses_the_axiom_mark(fresh_verifier):
    text = NEXT.replace("method", "method {:axiom}")

    admission = await admitted(fresh_verifier, text, "Next", Answer("{ r := x + 1; }"))

    assert admission.status is Status.ACCEPTED
    assert admission.source.text == NEXT + "{ r := x + 1; }\n"
    assert fresh_verifier.runs_started == 1


async def test_an_old_failure_beside_an_answer_does_not_refuse_it(verifier):
    text = f"{NEXT}lemma Broken() ensures false {{ }}"

    admission = await admitted(verifier, text, "Next", Answer("{ r := x + 1; }"))

    assert admission.status is Status.ACCEPTED


async def test_an_unused_helper_has_to_be_proved_too(verifier):
    helpers = tuple(Helper(f"function {name}(): int ensures false {{ 0 }}") for name in "AB")

    admission = await admitted(verifier, NEXT, "Next", Answer("{ r := x + 1; }", helpers=helpers))

    assert admission.status is Status.FAILED


async def test_results_and_locals_are_assigned_first_as_dafny_4_demands(verifier):
    bodies = {
        "OnlyGhost": "{ ghost var g := x; }",
        "OnePath": "{ if x > 0 { r := 1; } }",
        "EarlyReturn": "{ if x > 0 { return; } r := 1; }",
        "ReadsLocal": "{ var t: int; r := t - t; }",
        "EveryPath": "{ if x > 0 { return 1; } var t; t := 2; r := t; }",
        "ByTheSolver": "{ if x > 0 { r := 1; } var i := 0; "
        "while i < 1 { r, i := 1, i + 1; } if x <= 0 { r := 2; } }",
    }
    program = merged = program_of(
        "\n".join(f"method {name}(x: int) returns (r: int) ensures r - r == 0" for name in bodies)
    )
    for name, body in bodies.items():
        merged = merged.with_source(splice(merged, merged.find(name), Answer(body)))

    found = await examine(verifier, program, merged.source, list(map(program.find, bodies)))

    accepted = [name for name in bodies if found[name].status is Status.ACCEPTED]
    assert accepted == ["EveryPath", "ByTheSolver"]
    assert "'t'" in found["ReadsLocal"].reasons[0]


async def test_a_contract_that_any_body_meets_is_reported(verifier):
    program = program_of(NEXT + "  requires x < 0 < x\n")
    answer = SourceFile.from_text("answer.dfy", program.source.text + "{ r := 0; }")

    result = await judge_answer(verifier, program, program.find("Next"), answer)

    assert [finding.kind for finding in result.findings] == ["vacuous"]
    assert result.operations[0].status == "pending"


@pytest.mark.dafny4
async def test_an_answer_that_misuses_the_persons_axiom_is_refused(verifier):
    program = program_of("lemma {:axiom} Positive(x: int) ensures x > 0\n" + NEXT)
    answer = Answer("{ Positive(0); r := x; }")

    admission = await admit(verifier, program, program.find("Next"), answer)

    assert admission.status is Status.REFUSED
    assert "only through a contradiction" in admission.reasons[0]


@pytest.mark.dafny4
async def test_a_fault_of_dafnys_is_caught_where_no_input_can_be_evaluated(verifier):
    spec = """newtype Short = s: seq<int> | |s| < 2
        ghost predicate Secret(n: int)
        lemma Wrong(n: int) ensures Secret(n)
    """
    proof = """{ var s: Short := seq(3, i => 0); assert Len(s) == 3; }
        function Len(s: Short): (r: nat) ensures r < 2 && r == |s| { |s| }
    """
    options = {"type-system-refresh": True, "general-newtypes": True}
    program = replace(program_of(spec), options=options)
    answer = SourceFile.from_text("answer.dfy", program.source.text + proof)

    result = await judge_answer(verifier, program, program.find("Wrong"), answer)

    assert [finding.kind for finding in result.findings] == ["contradiction"]


async def test_a_proof_by_contradiction_is_not_vacuous(verifier):
    program = program_of("lemma Never(x: int) requires x < 0 < x ensures false")

    assert not await vacuous_among(verifier, program, [program.find("Never")])


async def test_a_file_may_prove_the_sibling_that_it_uses(verifier):
    spec = "lemma Base(x: int) ensures x < x + 1\n" + NEXT
    text = spec.replace("+ 1\n", "+ 1 { }\n") + "{ Base(x); r := x + 1; }"
    program = program_of(spec)

    result = await judge_answer(
        verifier, program, program.find("Next"), SourceFile.from_text("answer.dfy", text)
    )

    assert (result.operations[0].status, result.findings) == ("verified", ())


async def test_a_spec_that_dafny_cannot_read_is_not_blamed_on_the_answer(verifier):
    program = program_of(NEXT.replace("r > x", "r > y"))
    answer = SourceFile.from_text("answer.dfy", program.source.text + "{ r := 0; }")

    with pytest.raises(LemmabotError, match="cannot read the file with the contract"):
        await judge_answer(verifier, program, program.find("Next"), answer)
