"""Add the cause, and a counterexample if there is one, to the findings about broken proofs."""

import asyncio
from dataclasses import replace

from lemmabot.analysis.history import History
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Breakage, Finding
from lemmabot.probes.counterexamples import Counterexample, find_counterexamples
from lemmabot.probes.runner import Prober
from lemmabot.proofs.breakage.causes import Causes, find_causes, restores
from lemmabot.proofs.breakage.edits import EditedDeclaration, edits_in_reach, edits_named_on
from lemmabot.proofs.verification import BatchResult, CheckedChange

_MOST_SEARCHED = 20
"""Declarations of one batch in which a counterexample is looked for."""


async def explain_breakage(change: CheckedChange) -> None:
    """Put the explanations into the findings of `change.results`."""
    for result in change.results:
        if result.broken:
            await _explain(change.verifier, result, change.history)


async def _explain(verifier: Verifier, done: BatchResult, history: History) -> None:
    program = done.batch.program
    base = next((u.before for u in done.batch.units if u.program.files == program.files), None)
    counterexamples: dict[Declaration, Counterexample] = {}
    if done.is_finished:
        suspects = await asyncio.to_thread(
            lambda: {
                d: edits_in_reach(program, d, history) for d in dict.fromkeys(done.broken.values())
            }
        )
        searched = {
            failing: [edit.now for edit in edits if edit.now]
            for failing, edits in list(suspects.items())[:_MOST_SEARCHED]
        }
        causes, counterexamples = await asyncio.gather(
            find_causes(verifier, program, base, suspects),
            find_counterexamples(Prober(verifier, verifier.cache), program, searched),
        )
    else:
        named = {d: _of_a_type_error(finding, d, history) for finding, d in done.broken.items()}
        causes = {
            failing: Causes(edits, len(edits) == 1 and restores(base, program, edits))
            for failing, edits in named.items()
        }

    def explained(finding: Finding) -> Finding:
        if (failing := done.broken.get(finding)) is None:
            return finding
        edits, values = causes[failing].edits, counterexamples.get(failing)
        breakage = Breakage(
            tuple(sorted(edit.name for edit in edits)),
            causes[failing].are_certain,
            "\n".join(edit.as_diff() for edit in edits[:3]),
            None if values is None else tuple(values.items()),
        )
        return replace(finding, breakage=breakage)

    done.findings = list(map(explained, done.findings))


def _of_a_type_error(
    finding: Finding, failing: Declaration, history: History
) -> list[EditedDeclaration]:
    edits = edits_named_on(failing.source.line_text(finding.line), failing, history)
    own = EditedDeclaration(history.earlier[failing].declaration, failing, is_whole=True)
    return edits or ([own] if own.is_seen else [])
