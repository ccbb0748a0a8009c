"""Which declarations a declaration mentions, directly and through other definitions.

Names are resolved through classes, traits, imports and refinement, but without types: `x.f` may
mean any member called `f`, and a bound variable may be taken for the declaration that it hides.
So the answer can hold too much, and is meant never to hold too little.
"""

from collections.abc import Sequence

from lemmabot.analysis.symbols import module_of, symbols
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.lexer import Token


def reach(
    program: Program, start: Declaration, *, values: bool = False, proofs: bool = False
) -> list[Declaration]:
    """All that `start`'s contract depends on for its meaning, nearest first.

    That is its signature and clauses, inherited ones too, then the functions, constants and types
    under them. With `values`, `start`'s own body counts if it is a function. With `proofs`, every
    body is followed, `start`'s first: all that its proof relies on.
    """
    table = symbols(program)
    queue = [(own, module_of(start)) for own in (start, *table.inherited(start))]
    seen, contract_only = set(queue), len(queue)
    for position, (declaration, viewpoint) in enumerate(queue):
        defines = declaration.kind.is_function or not declaration.kind.is_callable
        whole = proofs or (defines and (values or position >= contract_only))
        tokens = declaration.own_tokens if whole else declaration.header_tokens
        for found in table.mentioned(declaration, viewpoint, tokens):
            if found not in seen:
                seen.add(found)
                queue.append(found)
    skipped = contract_only if not proofs else 1
    return [d for d in dict.fromkeys(d for d, _ in queue[skipped:]) if d != start]


def mentions(
    program: Program, declaration: Declaration, tokens: Sequence[Token] | None = None
) -> list[Declaration]:
    """What some of a declaration's tokens name directly; by default all its tokens."""
    tokens = declaration.own_tokens if tokens is None else tokens
    found = symbols(program).mentioned(declaration, module_of(declaration), tokens)
    return [d for d in dict.fromkeys(d for d, _ in found) if d != declaration]


def resolve(program: Program, name: str, inside: Declaration) -> list[Declaration]:
    """What a name, perhaps dotted, means inside a declaration. Refining declarations come first."""
    found = symbols(program).resolve(name, inside, module_of(inside))
    return list(dict.fromkeys(declaration for declaration, _ in found))


def inherited(program: Program, declaration: Declaration) -> list[Declaration]:
    """The declarations that this one refines, nearest first. It inherits their contracts."""
    return symbols(program).inherited(declaration)


def meaning(program: Program, declaration: Declaration) -> list[list[str]]:
    """The tokens of a contract and of all under it: equal across layout, comments and moves."""
    own = [d.header_tokens for d in (declaration, *inherited(program, declaration))]
    beneath = [
        d.own_tokens if d.kind.is_function else d.header_tokens for d in reach(program, declaration)
    ]
    return [[token.text for token in tokens] for tokens in own] + sorted(
        [token.text for token in tokens] for tokens in beneath
    )
