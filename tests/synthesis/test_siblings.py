"""Several targets at once: order, waiting, and the merged file."""

import re

import pytest

from lemmabot.dafny.run.result import ProofOutcome
from tests.support.dafny import program_of
from tests.support.synthesis import MAX, RIGHT, answering, outcomes, reply

pytestmark = pytest.mark.usefixtures("without_tactics", "without_contract_probes")

ONE_TRY = {"budget": {"target": {"iterations": 1}}}
CLAMP = "method Clamp(a: int) returns (r: int)\n  ensures r >= 0 && r >= a\n"
CALLS_MAX = reply(CLAMP, "{\n  r := Max(a, 0);\n}")


async def test_a_body_that_calls_a_sibling_is_verified_once_the_sibling_is(bench, api):
    api.otherwise(answering(Clamp=CALLS_MAX, Max=reply(MAX, RIGHT)))
    result = await bench.run(CLAMP + MAX)

    assert outcomes(result) == {"Clamp": "verified", "Max": "verified"}
    clamp, largest = result.operations
    assert clamp.suggestion is None
    assert (largest.suggestion.first_line, largest.suggestion.last_line) == (5, 5)
    assert largest.suggestion.text == "  ensures m == a || m == b\n" + RIGHT


async def test_a_body_that_leans_on_a_skeleton_waits_and_is_free_when_that_is_finished(bench, api):
    api.otherwise(answering(Clamp=CALLS_MAX, Max="I cannot."))
    result = await bench.run(CLAMP + MAX, settings=ONE_TRY)

    assert outcomes(result) == {"Clamp": "pending", "Max": "skeleton"}
    assert result.operations[0].waits_for == ("Max",)
    assert not result.verified_files
    assert b"Max(a, 0)" not in result.skeleton_files["main.dfy"]

    assert outcomes(await bench.run(CLAMP + MAX + RIGHT, model=False)) == {"Clamp": "verified"}


async def test_two_proofs_that_rest_on_each_other_prove_nothing(bench, api):
    one, other = (
        f"lemma {name}(n: nat)\n  ensures n * n != 8 * 8 * 9 * 9\n" for name in ("One", "Other")
    )
    api.otherwise(answering(One=reply(one, "{ Other(n); }"), Other=reply(other, "{ One(n); }")))
    result = await bench.run(one + other, settings={"budget": {"target": {"iterations": 2}}})

    assert "verified" not in outcomes(result).values()
    assert not result.verified_files
    assert re.search("which rests on it|decreas|termination", api.requests[-1].tail)


async def test_mutual_recursion_that_terminates_is_a_proof(bench, api):
    one, other = (
        f"method {name}(n: nat) returns (r: bool)\n  ensures r == (n % 2 == {rest})\n"
        for name, rest in (("IsEven", 0), ("IsOdd", 1))
    )
    api.otherwise(
        answering(
            IsEven=reply(one, "{ if n == 0 { r := true; } else { r := IsOdd(n - 1); } }"),
            IsOdd=reply(other, "{ if n == 0 { r := false; } else { r := IsEven(n - 1); } }"),
        )
    )
    assert outcomes(await bench.run(one + other)) == {"IsEven": "verified", "IsOdd": "verified"}


async def test_helpers_never_collide_and_unused_ones_are_left_out(bench, api, verifier):
    def with_helper(name, value):
        contract = f"method {name}() returns (r: int)\n  ensures r == {value}\n"
        helper = f"method Step() returns (r: int)\n  ensures r == {value}\n{{ r := {value}; }}\n"
        return contract, reply(contract, "{ r := Step(); }\n", helper, "lemma Unused() { }")

    (one, first), (two, second) = with_helper("One", 1), with_helper("Two", 2)
    api.otherwise(answering(One=first, Two=second))
    user = 'include "main.dfy"\nmethod Step() { }\n'
    result = await bench.run({"main.dfy": one + two, "user.dfy": user})

    merged = program_of(result.verified_files["main.dfy"].decode())
    assert {d.name for d in merged.declarations} == {"One", "Two", "Step2", "Step3"}
    run = await verifier.run(merged)
    assert {run.outcome(d) for d in merged.declarations} == {ProofOutcome.PROVED}


async def test_a_named_function_is_written_before_the_contract_that_mentions_it(bench, api):
    twice = "function Twice(n: int): (r: int)\n  ensures r == 2 * n\n"
    even = "lemma IsEven(n: int)\n  ensures Twice(n) % 2 == 0\n"
    api.script(reply(twice, "{ n + n }"), reply(even, "{ }"))
    files = {"main.dfy": f'include "lib.dfy"\n{even}', "lib.dfy": twice}
    result = await bench.run(files, names=("IsEven", "Twice"))

    assert outcomes(result) == {"Twice": "verified", "IsEven": "verified"}
    assert set(result.verified_files) == {"main.dfy", "lib.dfy"}


async def test_a_file_is_verified_again_when_a_file_under_it_gets_a_body(
    bench, api, fresh_verifier
):
    right = "{\n  r := if a < 0 then 0 else a;\n}\n"
    api.script(reply(CLAMP, right), reply(MAX, RIGHT))
    files = {"main.dfy": f'include "lib.dfy"\n{CLAMP}', "lib.dfy": MAX}
    await bench.run(files, names=("Clamp",))
    bench.verifier = fresh_verifier
    verified, run = [], fresh_verifier.run

    async def recording(program, **options):
        verified.append((program.inputs, {path: f.raw for path, f in program.files.items()}))
        return await run(program, **options)

    fresh_verifier.run = recording
    delivered = (await bench.run(files)).verified_files

    assert (("main.dfy",), delivered) in verified
