"""The IDs that release 4fdb14b gave to findings which a maintainer could accept."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from lemmabot.analysis.assumptions import Escape, EscapeKind
from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.released.contracts import ReleasedContract, definition, spelled_by_position
from lemmabot.analysis.released.names import under_text
from lemmabot.cache import content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.lexer import scan
from lemmabot.findings import Kind, stable_id


def of_contract(kind: Kind, name: str, contract: Contract) -> str:
    return stable_id(kind, name, ReleasedContract(contract.program, contract.declaration).meaning)


def of_change(before: Contract, after: Contract, edited: Sequence[Declaration]) -> Iterator[str]:
    """Yield nothing if that release was blind to one of the edits: nobody has accepted it then."""
    old, new = (ReleasedContract(side.program, side.declaration) for side in (before, after))
    successors = {d: after.program.get(d.qualified_name) for d in old.beneath}
    now = {d: definition(found) if found else "" for d, found in successors.items()}
    seen = [d for d, text in old.beneath.items() if text != now[d]]
    if old.meaning == new.meaning or not set(edited) <= set(seen):
        return
    meaning = (after.declaration.qualified_name, old.meaning, new.meaning)
    yield stable_id(Kind.CONTRACT_CHANGE, meaning)
    if (
        any(d.kind in ("datatype", "newtype") for d in seen)
        and old.meaning[:-1] == new.meaning[:-1]
    ):
        added = set(new.beneath.values()) - set(old.beneath.values())
        versions = sorted((d.qualified_name, old.beneath[d], now[d]) for d in seen)
        yield stable_id(Kind.CONTRACT_CHANGE, (versions, sorted(added)))


def of_assumption(program: Program, escape: Escape) -> str:
    owner = escape.declaration
    text = spelled_by_position(scan(escape.text)[0], owner)
    if owner is None:
        return stable_id(Kind.ASSUMPTION, program.path, content_key(escape.kind, text))
    named = under_text(program, owner, owner.tokens_in(escape.span))
    return _of_assumption_in(program, owner, escape.kind, text, tuple(named))


@lru_cache(maxsize=4)  # each `assume false` of a method hashes the whole of it
def _of_assumption_in(
    program: Program,
    owner: Declaration,
    kind: EscapeKind,
    text: str,
    named: tuple[Declaration, ...],
) -> str:
    meaning = ReleasedContract(program, owner).meaning
    is_total = kind is EscapeKind.UNCHECKED or (
        kind is EscapeKind.ASSUME and text.rstrip(" )").endswith(" false")
    )
    fingerprint = content_key(
        kind,
        text,
        meaning[:-1] if kind is EscapeKind.NONTERMINATION else meaning,
        sorted(definition(d) for d in named if d != owner),
        spelled_by_position(owner.tokens, owner) if is_total else "",
        "" if owner.kind.is_callable else definition(owner),
    )
    return stable_id(Kind.ASSUMPTION, owner.qualified_name, fingerprint)
