"""Note the new and changed contracts that no requirement speaks for, and that are plainly loose."""

import asyncio
from collections.abc import Collection, Iterator

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.blind import blind
from lemmabot.claims.claim import place_of
from lemmabot.claims.probes.slack import Slack
from lemmabot.claims.probes.two_results import TwoResults, find_two_results
from lemmabot.claims.requirements.sources import Sources
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import spelling
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.iterables import by_key
from lemmabot.probes.runner import Prober

_PLAINLY = 0.8
"""The share of inputs whose result is left open. Special cases are often left open on purpose."""


def unclaimed_methods(
    head: Sources, base: Sources | None, claimed: Collection[Declaration]
) -> Iterator[Contract]:
    """Yield the new and changed methods that promise something of their results."""
    paths = [path for path in head.named if path in head.files]
    known = {tuple(spelling(d.header_tokens)) for d in (base.callables(paths) if base else ())}
    for method in head.callables(paths):
        is_stated = method.kind is DeclarationKind.METHOD and method.results and method.ensures
        # Without a body of its own it is an interface, which has to leave room.
        is_new = method not in claimed and tuple(spelling(method.header_tokens)) not in known
        if is_stated and method.body and method.parameters and is_new:
            yield head.contract(method)


async def loose_contracts(prober: Prober, contracts: Collection[Contract]) -> list[Finding]:
    methods = by_key((contract.program, contract) for contract in contracts)
    answers = await asyncio.gather(
        *(
            find_two_results(prober, program, dict.fromkeys(own, ()), _is_plainly_loose)
            for program, own in methods.items()
        )
    )
    return [_note(contract, pairs[0]) for found in answers for contract, pairs in found.items()]


def _is_plainly_loose(pair: TwoResults) -> bool:
    return pair.slack is Slack.SUBSTANCE and pair.share >= _PLAINLY


def _note(contract: Contract, pair: TwoResults) -> Finding:
    method = contract.declaration
    identity = stable_id(Kind.WEAK_CONTRACT, method.qualified_name, blind(contract).key)
    message = f"Its contract does not say which result is right. {pair.fact}"
    return Finding(
        identity, Kind.WEAK_CONTRACT, Weight.NOTE, *place_of(method), message, pair.evidence
    )
