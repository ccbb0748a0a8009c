"""Say which declarations rest on something that is not proved."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.history import History
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Weight
from lemmabot.iterables import reachable
from lemmabot.text import some_of


class Users:
    """Who in the affected files can use what."""

    def __init__(self, history: History) -> None:
        self._history = history

    def resting_on(self, start: Declaration) -> list[Declaration]:
        found = reachable([start], lambda used: self._direct.get(used, ()))
        return [declaration for declaration in found[1:] if declaration.kind.is_callable]

    @cached_property
    def _direct(self) -> dict[Declaration, list[Declaration]]:
        users: dict[Declaration, list[Declaration]] = defaultdict(list)
        for declaration, subject in self._history.subjects.items():
            used = subject.analysis.dependencies.edges(subject.symbol, Edge.PROOF)
            around = filter(None, (declaration.parent, *subject.lineage[:-1]))
            for each in dict.fromkeys((*(symbol.declaration for symbol in used), *around)):
                users[each].append(declaration)
        return users


def with_dependents(
    trusted: Sequence[tuple[Declaration | None, Finding]], history: History
) -> Iterator[Finding]:
    """Yield each finding; a new one also names the declarations whose proofs can use it."""
    users = Users(history)
    for declaration, finding in trusted:
        matters = finding.new and finding.weight is not Weight.NOTE
        resting = users.resting_on(declaration) if declaration and matters else []
        more = f" Resting on it: {listed(resting)}." if resting else ""
        yield replace(finding, message=finding.message + more)


def listed(declarations: Iterable[Declaration]) -> str:
    return some_of([declaration.qualified_name for declaration in declarations])
