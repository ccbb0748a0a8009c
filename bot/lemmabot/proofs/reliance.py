"""Say which declarations rest on something that is not proved."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lemmabot.analysis.names import inherited, mentions, reach
from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.history import History
from lemmabot.text import some_of


def with_dependents(
    trusted: Sequence[tuple[Declaration | None, Finding]], history: History
) -> Iterator[Finding]:
    """Each finding; a new one also names the declarations whose proofs can use it."""
    users = _users(history) if any(_matters(finding) for _, finding in trusted) else {}
    for declaration, finding in trusted:
        resting = _resting_on(declaration, users) if declaration and _matters(finding) else []
        more = f" Resting on it: {listed(resting)}." if resting else ""
        yield replace(finding, message=finding.message + more)


def conditional_proofs(
    history: History, findings: Sequence[Finding], markers: Sequence[str]
) -> list[Finding]:
    """New proofs that lean on old debt. That does not block, but is not a proof either."""
    failing = {(f.file, f.name) for f in findings if f.weight is Weight.BLOCKS and not f.new}
    reported = {(f.file, f.name) for f in findings if f.weight is Weight.BLOCKS and f.new}
    notes = []
    for declaration, subject in history.subjects.items():
        if not (declaration.body and declaration.ensures and history.is_edited(declaration)):
            continue
        unproved = [
            used
            for used in reach(subject.program, declaration, proofs=True)
            if (place := (used.file, used.qualified_name)) not in reported
            and (
                place in failing
                or gap_of(used, markers)
                in (
                    UnfinishedReason.NO_BODY,
                    UnfinishedReason.ASSUME_FALSE,
                    UnfinishedReason.SKELETON,
                )
            )
        ]
        if unproved:
            name, file, line = declaration.qualified_name, declaration.file, declaration.line
            message = (
                f"It is proved only if {listed(unproved)} holds, which the base left unproved."
            )
            identity = stable_id(Kind.ASSUMPTION, name, message)
            notes.append(Finding(identity, Kind.ASSUMPTION, Weight.NOTE, name, file, line, message))
    return notes


def listed(declarations: Iterable[Declaration]) -> str:
    return some_of([declaration.qualified_name for declaration in declarations])


def _matters(finding: Finding) -> bool:
    return finding.new and finding.weight is not Weight.NOTE


def _users(history: History) -> dict[Declaration, list[Declaration]]:
    users: dict[Declaration, list[Declaration]] = defaultdict(list)
    for declaration, subject in history.subjects.items():
        around = [declaration.parent] if declaration.parent else []
        program = subject.program
        for used in (*mentions(program, declaration), *inherited(program, declaration), *around):
            users[used].append(declaration)
    return users


def _resting_on(
    start: Declaration, users: dict[Declaration, list[Declaration]]
) -> list[Declaration]:
    found, seen = [start], {start}
    for declaration in found:
        fresh = [user for user in users.get(declaration, ()) if user not in seen]
        seen.update(fresh)
        found += fresh
    return [declaration for declaration in found[1:] if declaration.kind.is_callable]
