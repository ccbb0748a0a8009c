"""Find Dafny's warnings about new text, in projects where a warning does not fail the check.

The base is not run for this. A warning is old if its clause or statement was there already.
"""

from collections.abc import Iterator, Sequence

from lemmabot.analysis.history import History
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.source.lexer import spelling
from lemmabot.findings import Finding, Location
from lemmabot.proofs.failures import clause_at
from lemmabot.proofs.verification import BatchResult


def new_warnings(
    results: Sequence[BatchResult], history: History, findings: Sequence[Finding]
) -> tuple[Location, ...]:
    """Return the warnings about new text, but none where a finding says more already."""
    said = {(finding.file, finding.line) for finding in findings}
    found = (place for result in results for place in _warnings_of(result, history))
    return tuple(dict.fromkeys(place for place in found if (place.file, place.line) not in said))


def _warnings_of(result: BatchResult, history: History) -> Iterator[Location]:
    program, files = result.batch.program, {unit.path for unit in result.batch.units}
    if result.run and not refuses_warnings(program.options):
        for warning in result.run.warnings:
            if warning.file in files and _is_news(result, warning, history):
                yield warning.locations[0]


def _is_news(result: BatchResult, warning: Diagnostic, history: History) -> bool:
    declaration, clause = clause_at(result.batch.program, warning)
    if declaration is None or declaration in result.unfinished:
        return False
    if declaration not in history.earlier:
        return True
    before = history.earlier[declaration].declaration
    return f" {' '.join(spelling(clause))} " not in f" {' '.join(spelling(before.tokens))} "
