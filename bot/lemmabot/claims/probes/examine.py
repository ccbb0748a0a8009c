"""Run a file's probes: in one copy with the functions visible, and in one with them hidden.

To hide the functions, the copy drops their bodies and their own clauses, and the constraints of
declared types. A fact that follows from one of those is about the code, and so is not trivial.
"""

import asyncio
import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.probes.build import Probe, ProbeKind, only_answer, probes_for
from lemmabot.claims.probes.two_results import TwoResults, find_two_results
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.probes.runner import ProbeOutcome, Prober, ProbeText
from lemmabot.probes.text import without_constraints, without_definitions, without_proofs

_DECISIVE = (ProbeKind.CONTRADICTORY, ProbeKind.NEVER_APPLIES, ProbeKind.BY_TYPES, ProbeKind.HIDDEN)


@dataclass(frozen=True)
class Examination:
    outcomes: Mapping[Probe, ProbeOutcome] = field(default_factory=dict)
    two_results: Mapping[Contract, Sequence[TwoResults]] = field(default_factory=dict)

    def is_complete(self, contract: Contract) -> bool:
        """Return whether the solver had its full try at each probe that alone would dispute."""
        return not any(
            outcome is ProbeOutcome.NOT_RUN or (outcome.is_cut_short and probe.kind in _DECISIVE)
            for probe, outcome in self.outcomes.items()
            if probe.contract is contract
        )

    def proved(self, contract: Contract, kind: ProbeKind) -> list[Probe]:
        return self.ended(contract, kind, ProbeOutcome.PROVED)

    def ended(self, contract: Contract, kind: ProbeKind, outcome: ProbeOutcome) -> list[Probe]:
        return [
            probe
            for probe, found in self.outcomes.items()
            if probe.contract is contract and probe.kind is kind and found is outcome
        ]


async def examine(
    prober: Prober, program: Program, requirements: Mapping[Contract, str]
) -> Examination:
    """Run the probes for contracts of the program's main file, each given with its requirement."""
    probes: list[Probe] = []
    for contract in requirements:
        with contextlib.suppress(ParseError):
            probes += await asyncio.to_thread(list, probes_for(contract))
    words = {c: re.findall(r"\w+", text) for c, text in requirements.items() if not c.is_one_clause}
    visible, hidden, two_results = await asyncio.gather(
        _run(prober, program, [p for p in probes if not p.hides_functions], hide=False),
        _run(prober, program, [p for p in probes if p.hides_functions], hide=True),
        find_two_results(prober, program, words),
    )
    found = Examination(visible | hidden, two_results)
    # Two constant bodies show that the result is open. With one, Dafny has to be asked.
    bodies = (found.proved(c, ProbeKind.CONSTANT_BODY) for c in requirements)
    follow_ups = [only_answer(proved[0]) for proved in bodies if len(proved) == 1]
    answered = await _run(prober, program, follow_ups, hide=False)
    return Examination(visible | hidden | answered, two_results)


async def _run(
    prober: Prober, program: Program, probes: Sequence[Probe], *, hide: bool
) -> dict[Probe, ProbeOutcome]:
    texts = {probe: ProbeText(probe.contract.declaration, probe.text) for probe in probes}
    results = await prober.ask_each(program, texts, _hiding if hide else without_proofs)
    return {probe: result.outcome for probe, result in results.items()}


def _hiding(program: Program) -> Iterator[Edit]:
    yield from without_proofs(program)
    yield from without_definitions(program, (d for d in program.declarations if d.kind.is_function))
    yield from without_constraints(program)
