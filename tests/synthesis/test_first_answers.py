"""The obvious bodies of one file share their runs of Dafny."""

import pytest

from lemmabot.findings import Kind
from tests.support.synthesis import outcomes

ADDERS = "".join(f"method Add{n}(x: int) returns (y: int) ensures y == x + {n}\n" for n in range(9))


async def test_many_obvious_bodies_take_one_run(bench, fresh_verifier):
    bench.verifier = fresh_verifier

    result = await bench.run(ADDERS + "lemma Plain(n: nat) ensures n + n >= n\n", model=False)

    assert list(outcomes(result).values()) == ["verified"] * 10
    assert fresh_verifier.runs_started == 1
    assert [each.suggestion.first_line for each in result.operations] == list(range(1, 11))


async def test_one_that_fails_or_is_vacuous_neither_lands_nor_holds_up_the_others(bench):
    odd_ones = (
        "const Limit: int\n"
        "method Unsure(x: int) returns (y: int) ensures y == x && y < Limit\n"
        "method Never(x: int) returns (y: int) requires x < x ensures y == x\n"
    )

    result = await bench.run(ADDERS + odd_ones, model=False)

    unproved = {name for name, status in outcomes(result).items() if status != "verified"}
    assert unproved == {"Unsure", "Never"}
    assert Kind.VACUOUS in [finding.kind for finding in result.findings]
    assert result.verified_files["main.dfy"].decode().endswith(odd_ones)


@pytest.mark.dafny4
async def test_of_two_lemmas_that_follow_from_each_other_the_tactics_prove_one_outright(bench):
    result = await bench.run(
        """
        function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }
        lemma One(a: seq<int>, b: seq<int>) ensures Sum(a + b) == Sum(a) + Sum(b)
        { }
        lemma Other(a: seq<int>, b: seq<int>) ensures Sum(a + b) - Sum(b) == Sum(a)
        { }
        """,
        model=False,
    )

    assert outcomes(result) == {"One": "verified", "Other": "verified"}
