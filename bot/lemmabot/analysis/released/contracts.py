"""The released identity of a contract, from which the IDs of findings were made."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from lemmabot.analysis.released.names import inherited, under_contract
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import type_arguments
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind, Parameter
from lemmabot.dafny.source.lexer import Token, TokenKind, scan
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.parser import ParseError, parse_expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables, pattern_variables, substitute
from lemmabot.dafny.syntax.walk import conjuncts, rewrite, walk

_TELLING_ATTRIBUTES = ("autoreq", "autocontracts", "compile")
_TELLING_MODIFIERS = frozenset(("ghost", "static", "twostate", "least", "greatest", "inductive"))

_definitions: WeakKeyDictionary[Declaration, str] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class ReleasedContract:
    program: Program
    declaration: Declaration

    @cached_property
    def lineage(self) -> tuple[Declaration, ...]:
        return (*reversed(inherited(self.program, self.declaration)), self.declaration)

    @cached_property
    def beneath(self) -> Mapping[Declaration, str]:
        """The definitions that the ID covered, each with the text that it saw of it."""
        return {d: definition(d) for d in under_contract(self.program, self.lineage)}

    @cached_property
    def meaning(self) -> tuple[object, ...]:
        """The signature, preconditions, postconditions and frames; last, the definitions."""
        names = _placeholders(self.lineage[0])
        parts: dict[str, set[str]] = {"requires": set(), "ensures": set(), "frames": set()}
        for clause in (clause for own in self.lineage for clause in own.clauses):
            keyword = clause.keyword.rpartition(" ")[2]
            if keyword in ("requires", "ensures"):
                parts[keyword].update(_expressions(clause.tokens, names))
            elif keyword in ("modifies", "reads"):
                parts["frames"].add(f"{keyword} {_renamed(clause.tokens, names)}")
        definitions = sorted({*self.beneath.values(), *self._scoped()})
        return (_signature(self.lineage), *map(sorted, parts.values()), definitions)

    def _scoped(self) -> list[str]:
        """Spell out the namesakes beneath it, and the imports that choose between them."""
        counts = Counter(name for name, _ in {(d.name, text) for d, text in self.beneath.items()})
        found = [f"{d.qualified_name}: {t}" for d, t in self.beneath.items() if counts[d.name] > 1]
        users = (*self.lineage, *self.beneath) if found else ()
        used = {(user.module, token.text) for user in users for token in user.own_tokens}
        return found + [
            f"{d.qualified_name} = {d.bases}"
            for d in (self.program.declarations if found else ())
            if d.kind is DeclarationKind.IMPORT and d.bases != (d.name,)
            if (d.module, d.name) in used
        ]


def definition(declaration: Declaration) -> str:
    """Return the text that an ID covered of a function, constant, field or type."""
    if not declaration.kind.is_function:
        return words(_without_witness(declaration))
    if declaration not in _definitions:
        value = _expressions(declaration.body_tokens, _placeholders(declaration))
        parts = (declaration.name, *_signature([declaration]), "=", *value)
        _definitions[declaration] = " ; ".join(parts)
    return _definitions[declaration]


def spelled_by_position(tokens: Sequence[Token], owner: Declaration | None) -> str:
    """Some of a declaration's text, whatever its layout and the names of it and its parameters."""
    names = {owner.name: "_self"} | _placeholders(owner) if owner and owner.kind.is_callable else {}
    return _renamed([token for token in tokens if token.text != ";"], names)


def words(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens if token.text != ";")


def _signature(lineage: Sequence[Declaration]) -> tuple[str, ...]:
    first = lineage[0]
    names = _placeholders(first)
    around = (*lineage, *lineage[-1].enclosing())
    return (
        "function" if first.kind.is_function else first.kind,
        # Whether a function is ghost does not change its value, and Dafny 4 respelled that.
        *sorted(
            first.modifiers & _TELLING_MODIFIERS - ({"ghost"} if first.kind.is_function else set())
        ),
        *(
            f"{a.name} {a.arguments}"
            for d in around
            for a in d.attributes
            if a.name.lower() in _TELLING_ATTRIBUTES
        ),
        *(_types(formals, names) for formals in (first.parameters, first.results)),
        _renamed(scan(first.type_parameters)[0], names),
    )


def _types(formals: Sequence[Parameter], names: Mapping[str, str]) -> str:
    return ", ".join("ghost " * p.ghost + _renamed(scan(p.type)[0], names) for p in formals)


def _placeholders(declaration: Declaration) -> dict[str, str]:
    """A name for each parameter, result and type parameter that tells only its position."""
    type_names = [t.text for t in scan(type_arguments(declaration))[0] if t.kind is TokenKind.NAME]
    formals = [formal.name for formal in (*declaration.parameters, *declaration.results)]
    names = {name: f"_{at}" for at, name in enumerate(formals) if name}
    own = {declaration.name: "_self"} if declaration.kind.is_function else {}
    return own | {name: f"_T{at}" for at, name in enumerate(type_names)} | names


def _expressions(tokens: Sequence[Token], names: Mapping[str, str]) -> list[str]:
    if not tokens:
        return []
    try:
        tree = substitute(parse_expression(tokens), {a: nodes.Name(b) for a, b in names.items()})
    except ParseError:
        return [words(tokens)]
    return [show(_bound_by_position(part)) for part in conjuncts(rewrite(tree, _without_hints))]


def _bound_by_position(tree: nodes.Expression) -> nodes.Expression:
    """A name in a `case` is left alone, since only resolution tells it from a constructor."""
    parts = list(walk(tree))
    bound = dict.fromkeys(part.name for part in parts if isinstance(part, nodes.Variable))
    if not bound:
        return tree
    cases = (part.pattern for part in parts if isinstance(part, nodes.MatchCase))
    kept = free_variables(tree) | {variable.name for variable in pattern_variables(cases)} | {"_"}
    names = {name: f"_B{at}" for at, name in enumerate(bound) if name not in kept}

    def rename(node: nodes.Node) -> nodes.Node:
        if isinstance(node, nodes.Name | nodes.Variable) and node.name in names:
            return replace(node, name=names[node.name])
        return node

    return rewrite(tree, rename)


def _without_hints(node: nodes.Node) -> nodes.Node:
    if isinstance(node, nodes.StatementExpression):
        return node.value
    if isinstance(node, nodes.Quantifier):
        return replace(node, attributes=())
    return node


def _renamed(tokens: Sequence[Token], names: Mapping[str, str]) -> str:
    texts = [token.text for token in tokens]
    after_dot = [False, *(text in (".", "`") for text in texts)]
    return " ".join(
        t if kept else names.get(t, t) for t, kept in zip(texts, after_dot, strict=False)
    )


def _without_witness(declaration: Declaration) -> list[Token]:
    """Attributes and a witness help Dafny, and do not change which values a type has."""
    tokens = [
        token
        for token in declaration.header_tokens
        if not any(attribute.span.covers(token.start) for attribute in declaration.attributes)
    ]
    texts = [token.text for token in tokens]
    constrained = declaration.kind in (DeclarationKind.TYPE, DeclarationKind.NEWTYPE)
    if constrained and "witness" in texts:
        end = texts.index("witness")
        return tokens[: end - (texts[end - 1] == "ghost")]
    return tokens
