"""Say which declarations rest on something that is not proved."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.history import History
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Weight
from lemmabot.iterables import reachable
from lemmabot.memo import cached_on_argument
from lemmabot.text import some_of


def dependents(start: Declaration, history: History) -> list[Declaration]:
    """Return the callables of the affected files whose proofs can use it, at any depth."""
    users = _direct_users(history)
    found = reachable([start], lambda used: users.get(used, ()))
    return [declaration for declaration in found[1:] if declaration.kind.is_callable]


@cached_on_argument
def _direct_users(history: History) -> dict[Declaration, list[Declaration]]:
    users: dict[Declaration, list[Declaration]] = defaultdict(list)
    for declaration, subject in history.subjects.items():
        used = subject.analysis.dependencies.edges(subject.symbol, Edge.PROOF)
        around = filter(None, (declaration.parent, *subject.lineage[:-1]))
        for each in dict.fromkeys((*(symbol.declaration for symbol in used), *around)):
            users[each].append(declaration)
    return users


def with_dependents(
    trusted: Sequence[tuple[Declaration | None, Finding]], history: History
) -> Iterator[Finding]:
    """Yield each finding; a new one also names the declarations whose proofs can use it."""
    for declaration, finding in trusted:
        matters = finding.new and finding.weight is not Weight.NOTE
        resting = dependents(declaration, history) if declaration and matters else []
        more = f" Resting on it: {listed(resting)}." if resting else ""
        yield replace(finding, message=finding.message + more)


def listed(declarations: Iterable[Declaration]) -> str:
    return some_of([declaration.qualified_name for declaration in declarations])
