"""Proofs that are taken on, and for which no Dafny is started."""

import asyncio

import pytest

from lemmabot.config import Config
from lemmabot.errors import LemmabotError
from lemmabot.findings import Proof
from lemmabot.upgrades import Cure
from tests.support.brittle import DEAR
from tests.support.dafny import program_of


def cure_for(text, verifier):
    cure = Cure(Config(), None, print, verifiers=[verifier], programs=[program_of(text)])
    cure.add(("main.dfy", "Counted"), [Proof("proved", 1000)], 500, "It is dear.")
    return cure


async def test_a_proof_with_an_assumption_is_left_alone(fresh_verifier):
    result = await cure_for(DEAR.replace("assert", "assume"), fresh_verifier).run()

    (operation,) = result.operations
    assert (operation.status, result.verified_files) == ("pending", {})
    assert "The gate would refuse any edit" in operation.note
    assert fresh_verifier.runs_started == 0


@pytest.mark.dafny4
async def test_no_round_starts_once_it_is_told_to_stop(fresh_verifier):
    cure = cure_for(DEAR, fresh_verifier)
    cure.stop.set()

    assert [operation.status for operation in (await cure.run()).operations] == ["pending"]
    assert fresh_verifier.runs_started == 0


async def test_a_stop_while_measuring_ends_the_runs_and_says_what_is_kept(fresh_verifier):
    cure = cure_for(DEAR, fresh_verifier)
    endless = asyncio.ensure_future(asyncio.Event().wait())
    asyncio.get_running_loop().call_soon(cure.stop.set)

    with pytest.raises(LemmabotError, match="finished work is cached"):
        await cure.measuring("Measuring", endless)
    assert endless.cancelled()
