"""The definitions that give a contract its meaning.

This is narrower than `names.reach`: a function means its body, so its own contract and the lemmas
that it calls are not followed. An edit to those is judged where it is, and not again above it.
"""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from lemmabot.analysis.symbols import Sighting, module_of, symbols
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Clause, Declaration
from lemmabot.dafny.source.lexer import Token

_steps: WeakKeyDictionary[Program, dict[Sighting, list[Sighting]]] = WeakKeyDictionary()


def under_contract(program: Program, lineage: Sequence[Declaration]) -> list[Declaration]:
    """`lineage` is a declaration after those that it refines. Nearest first."""
    viewpoint = module_of(lineage[-1])
    named = (
        sighting
        for own in lineage
        for sighting in _named(program, own, viewpoint, _contract_tokens(own))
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


def _contract_tokens(declaration: Declaration) -> Sequence[Token]:
    """In a function's postcondition its own name is its result, not the one that it overrides."""
    tokens = _without(declaration.header_tokens, declaration.clauses_named("decreases"))
    if not declaration.kind.is_function:
        return tokens
    after = zip(tokens[1:], tokens, strict=False)
    return [
        token for token, before in after if token.text != declaration.name or before.text == "."
    ]


def _defining_tokens(declaration: Declaration) -> Sequence[Token]:
    if not declaration.kind.is_function:
        return declaration.own_tokens
    body = declaration.tokens_in(declaration.body) if declaration.body else ()
    return [*_without(declaration.header_tokens, declaration.clauses), *body]


def _without(tokens: Sequence[Token], clauses: Sequence[Clause]) -> Sequence[Token]:
    return [token for token in tokens if not any(c.span.covers(token.start) for c in clauses)]
