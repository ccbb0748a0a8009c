"""Find Dafny's warnings about new text, in projects where a warning does not fail the check.

The base is not run for this. A warning is old if its clause or statement was there already.
"""

from collections.abc import Sequence

from lemmabot.analysis.history import History
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.source.lexer import spelling
from lemmabot.findings import Finding, Location
from lemmabot.proofs.failures import clause_at
from lemmabot.proofs.verification import BatchResult, CheckedChange


def new_warnings(change: CheckedChange, findings: Sequence[Finding]) -> tuple[Location, ...]:
    """Return the warnings about new text, but none where a finding says more already."""
    said = {(finding.file, finding.line) for finding in findings}
    found = (
        warning.locations[0]
        for result in change.results
        if result.run and not refuses_warnings(result.batch.program.options)
        for warning in result.run.warnings
        if warning.file in result.batch.paths and _is_news(result, warning, change.history)
    )
    return tuple(dict.fromkeys(place for place in found if (place.file, place.line) not in said))


def _is_news(result: BatchResult, warning: Diagnostic, history: History) -> bool:
    declaration, clause = clause_at(result.batch.program, warning)
    if declaration is None or declaration in result.unfinished:
        return False
    if declaration not in history.earlier:
        return True
    before = history.earlier[declaration].declaration
    return f" {' '.join(spelling(clause))} " not in f" {' '.join(spelling(before.tokens))} "
