"""The definitions that give a contract its meaning.

This is narrower than `names.reach`: a function with a body means that body, so its own contract
and the lemmas that it calls are not followed. An edit to those is no edit to what rests on it.
"""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from lemmabot.dafny.declarations import Declaration
from lemmabot.dafny.lexer import Token
from lemmabot.dafny.program import Program
from lemmabot.dafny.symbols import Sighting, module_of, symbols

_steps: WeakKeyDictionary[Program, dict[Sighting, list[Sighting]]] = WeakKeyDictionary()


def under_contract(program: Program, lineage: Sequence[Declaration]) -> list[Declaration]:
    """`lineage` is a declaration after those that it refines. Nearest first."""
    viewpoint = module_of(lineage[-1])
    named = (
        sighting
        for own in lineage
        for sighting in _named(
            program, own, viewpoint, _without(own, own.header_tokens, "decreases")
        )
    )
    return [found for found in _closure(program, named) if found not in lineage]


def under_text(program: Program, owner: Declaration, tokens: Sequence[Token]) -> list[Declaration]:
    return _closure(program, _named(program, owner, module_of(owner), tokens))


def under_definition(program: Program, declaration: Declaration) -> list[Declaration]:
    return _closure(program, [(declaration, module_of(declaration))])


def _closure(program: Program, starts: Iterable[Sighting]) -> list[Declaration]:
    steps = _steps.setdefault(program, {})
    queue = list(dict.fromkeys(starts))
    seen = set(queue)
    for sighting in queue:
        if (following := steps.get(sighting)) is None:
            declaration, viewpoint = sighting
            following = _named(program, declaration, viewpoint, _defining_tokens(declaration))
            steps[sighting] = following
        fresh = [other for other in following if other not in seen]
        seen.update(fresh)
        queue += fresh
    return list(dict.fromkeys(declaration for declaration, _ in queue))


def _named(
    program: Program, owner: Declaration, viewpoint: str, tokens: Sequence[Token]
) -> list[Sighting]:
    found = dict.fromkeys(symbols(program).mentioned(owner, viewpoint, tokens))
    return [seen for seen in found if seen[0].kind.is_function or not seen[0].kind.is_callable]


def _defining_tokens(declaration: Declaration) -> Sequence[Token]:
    if not (declaration.kind.is_function and declaration.body):
        return declaration.own_tokens
    header = _without(
        declaration, declaration.header_tokens, "requires", "ensures", "reads", "decreases"
    )
    return [*header, *declaration.tokens_in(declaration.body)]


def _without(owner: Declaration, tokens: Sequence[Token], *keywords: str) -> Sequence[Token]:
    spans = [clause.span for clause in owner.clauses if clause.keyword in keywords]
    return (
        [t for t in tokens if not any(span.covers(t.start) for span in spans)] if spans else tokens
    )
