"""Contracts and definitions without their layout, parentheses, proof hints and parameter names.

Equal forms mean the same. Forms that differ still may, which is for Dafny to say.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar
from weakref import WeakKeyDictionary

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.dependencies import under_contract
from lemmabot.analysis.symbols import module_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import type_arguments
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind, Parameter
from lemmabot.dafny.source.lexer import Token, TokenKind, scan
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.parser import ParseError, parse_expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables, pattern_variables, substitute
from lemmabot.dafny.syntax.walk import conjuncts, rewrite, walk

# These add clauses that the text does not show, or take the code out of the program.
_TELLING_ATTRIBUTES = ("autoreq", "autocontracts", "compile")
_TELLING_MODIFIERS = frozenset(("ghost", "static", "twostate", "least", "greatest", "inductive"))

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class NormalizedContract:
    """What a declaration's own text promises. Clauses are cut into their conjuncts."""

    signature: tuple[str, ...]
    requires: tuple[str, ...]
    ensures: tuple[str, ...]
    frames: tuple[str, ...]

    def implies(self, other: "NormalizedContract") -> bool:
        """Does it ask no more and give no less, word for word?"""
        return (
            (self.signature, self.frames) == (other.signature, other.frames)
            and set(self.requires) <= set(other.requires)
            and set(self.ensures) >= set(other.ensures)
        )


@dataclass(frozen=True, eq=False)
class ComparableContract(Contract):
    """A contract that can be compared with another."""

    @cached_property
    def form(self) -> NormalizedContract:
        return _form(self.lineage) if self.lineage[1:] else _own_form(self.declaration)

    @cached_property
    def beneath(self) -> Mapping[Declaration, str]:
        """The functions, constants, fields and types under the contract, each in canonical form."""
        return {d: definition(d) for d in under_contract(self.program, self.lineage)}

    @cached_property
    def namesakes(self) -> list[Declaration]:
        """Definitions beneath it that only their scopes tell apart."""
        counts = Counter(name for name, _ in {(d.name, text) for d, text in self.beneath.items()})
        return [d for d in self.beneath if counts[d.name] > 1]

    @cached_property
    def aliases(self) -> Mapping[str, tuple[str, ...]]:
        """The imports that choose between namesakes, with what each stands for."""
        if not self.namesakes:
            return {}
        users: dict[str, list[Declaration]] = defaultdict(list)
        for user in (*self.lineage, *self.beneath):
            users[module_of(user)].append(user)
        return {
            alias.qualified_name: alias.bases
            for alias in _aliases_in(self.program)
            if any(alias.name in _words_in(user) for user in users.get(module_of(alias), ()))
        }

    @cached_property
    def meaning(self) -> tuple[object, ...]:
        form = self.form
        clauses = (sorted(set(part)) for part in (form.requires, form.ensures, form.frames))
        scoped = {f"{d.qualified_name}: {self.beneath[d]}" for d in self.namesakes}
        scoped |= {f"{name} = {bases}" for name, bases in self.aliases.items()}
        return (form.signature, *clauses, sorted({*self.beneath.values(), *scoped}))

    @cached_property
    def nameless_meaning(self) -> object:
        """Survives the renaming of a function. One without a body is nothing but its name."""
        named = [d.name for d in self.beneath if d.kind.is_function and d.body]
        counts = Counter(d.name for d in self.beneath)
        numbers = {name: f"_F{at}" for at, name in enumerate(named) if counts[name] == 1}

        def blanked(part: object) -> list[str]:
            assert isinstance(part, tuple | list)
            return sorted(
                " ".join(numbers.get(t.text, t.text) for t in scan(text)[0]) for text in part
            )

        return (self.form.signature, *map(blanked, self.meaning[1:]))

    def means_the_same_as(self, other: "ComparableContract") -> bool:
        if self.meaning == other.meaning:
            return True
        is_renaming = {d.name for d in self.beneath} != {d.name for d in other.beneath}
        is_renaming &= len(self.beneath) == len(other.beneath)
        return is_renaming and self.nameless_meaning == other.nameless_meaning

    @property
    def contract_text(self) -> str:
        """The clauses as written, for a person."""
        clauses = (clause for own in self.lineage for clause in own.clauses)
        return "\n".join(dict.fromkeys(c.text for c in clauses if c.keyword != "decreases"))


def _remembered(compute: Callable[[_Key], _Value]) -> Callable[[_Key], _Value]:
    """Like `functools.cache`, without keeping the files alive in a service that runs for months."""
    values: WeakKeyDictionary[_Key, _Value] = WeakKeyDictionary()

    def recall(key: _Key) -> _Value:
        if (value := values.get(key)) is None:
            value = values[key] = compute(key)
        return value

    return recall


@_remembered
def _aliases_in(program: Program) -> list[Declaration]:
    imports = (d for d in program.declarations if d.kind is DeclarationKind.IMPORT)
    return [found for found in imports if found.bases != (found.name,)]


@_remembered
def _words_in(declaration: Declaration) -> frozenset[str]:
    return frozenset(token.text for token in declaration.own_tokens)


@_remembered
def _own_form(declaration: Declaration) -> NormalizedContract:
    return _form([declaration])


@_remembered
def definition(declaration: Declaration) -> str:
    """What a function, constant, field or type is defined as, with its name."""
    if not declaration.kind.is_function:
        return words(_without_witness(declaration))
    # Its clauses are left out: they are a guarantee of its own.
    value = _expressions(declaration.body_tokens, _placeholders(declaration))
    return " ; ".join((declaration.name, *_signature([declaration]), "=", *value))


def spelled_by_position(tokens: Sequence[Token], owner: Declaration | None) -> str:
    """Some of a declaration's text, whatever its layout and the names of it and its parameters."""
    names = {owner.name: "_self"} | _placeholders(owner) if owner and owner.kind.is_callable else {}
    return _renamed([token for token in tokens if token.text != ";"], names)


def words(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens if token.text != ";")


def _form(lineage: Sequence[Declaration]) -> NormalizedContract:
    first = lineage[0]
    names = _placeholders(first)
    parts: dict[str, list[str]] = {"requires": [], "ensures": [], "modifies": [], "reads": []}
    for clause in (clause for own in lineage for clause in own.clauses):
        keyword = clause.keyword.rpartition(" ")[2]
        if keyword in ("requires", "ensures"):
            parts[keyword] += _expressions(clause.tokens, names)
        elif keyword in parts:
            parts[keyword].append(f"{keyword} {_renamed(clause.tokens, names)}")
    frames = (*parts["modifies"], *parts["reads"])
    return NormalizedContract(
        _signature(lineage), tuple(parts["requires"]), tuple(parts["ensures"]), frames
    )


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
