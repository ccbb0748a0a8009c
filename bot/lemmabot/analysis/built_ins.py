"""The types of Dafny's own operators, displays and members."""

import re
from collections.abc import Callable, Sequence
from functools import reduce

from lemmabot.analysis.types import BOOL, CHAR, INT, REAL, STRING, UNKNOWN, Types, ValueType, common
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Node

_TYPE_NAME = re.compile(
    r"bool|int|nat|real|char|string|ORDINAL|fp64|bv\d+|object\??|array\d*\??|seq|i?set|multiset|i?map"
)
_LITERALS = {"bool": BOOL, "int": INT, "real": REAL, "char": CHAR, "string": STRING}
_ARITHMETIC = frozenset(("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"))


def is_type_name(name: str) -> bool:
    return _TYPE_NAME.fullmatch(name) is not None


def member_type(receiver: ValueType, name: str) -> ValueType:
    if receiver.name == "tuple" and name.isdigit():
        return receiver.argument(int(name))
    if receiver.name in ("map", "imap"):
        pair = ValueType("tuple", receiver.arguments)
        element = {"Keys": receiver.argument(0), "Values": receiver.argument(1), "Items": pair}
        return ValueType(receiver.name.replace("map", "set"), (element.get(name, UNKNOWN),))
    is_measure = name.startswith("Length") or name == "Floor"
    return INT if is_measure and receiver != UNKNOWN else UNKNOWN


def type_of(
    node: Node, of: Callable[[Node], ValueType], bound: Sequence[ValueType], types: Types
) -> ValueType:
    """Return a node's type, given those of its children and of the variables that it binds."""
    match node:
        case nodes.Literal(kind):
            return _LITERALS.get(kind, UNKNOWN)
        case nodes.Binary(operator, left, right) if operator in _ARITHMETIC:
            is_mixed = operator in ("<<", ">>") or types.base(of(left)).name in ("map", "imap")
            return of(left) if is_mixed else common(of(left), of(right))
        case nodes.Binary() | nodes.Chain() | nodes.Quantifier() | nodes.PrefixEquality():
            return BOOL
        case nodes.Cardinality():
            return INT
        case nodes.Unary(_, value) | nodes.Old(value) | nodes.GhostArgument(value):
            return of(value)
        case nodes.NamedArgument(_, value) | nodes.StatementExpression(_, value):
            return of(value)
        case nodes.IndexUpdate(collection):
            return of(collection)
        case nodes.MapEntry(key, value):
            return ValueType("tuple", (of(key), of(value)))
        case nodes.Lambda(_, body):
            return ValueType("arrow", (*bound, of(body)))
    return _collection_type(node, of, bound, types)


def _collection_type(
    node: Node, of: Callable[[Node], ValueType], bound: Sequence[ValueType], types: Types
) -> ValueType:
    match node:
        case nodes.Index(collection):
            base = types.base(of(collection))
            return INT if base.name == "multiset" else base.argument(-1)
        case nodes.Slice(collection):
            return ValueType("seq", (types.element(of(collection)),))
        case nodes.Split(collection):
            return ValueType("seq", (of(collection),))
        case nodes.Display("tuple", items):
            return ValueType("tuple", tuple(map(of, items)))
        case nodes.Display(kind, items):
            return ValueType(kind, (reduce(common, map(of, items)) if items else UNKNOWN,))
        case nodes.MapDisplay(kind, entries):
            pair = reduce(common, map(of, entries)) if entries else UNKNOWN
            return ValueType(kind, (pair.argument(0), pair.argument(1)))
        case nodes.SetComprehension(kind, _, _, term):
            return ValueType(kind, (of(term) if term else bound[0],))
        case nodes.MapComprehension(kind, _, _, key, value):
            return ValueType(kind, (of(key) if key else bound[0], of(value)))
        case nodes.Builtin("multiset", (collection,)):
            return ValueType("multiset", (types.element(of(collection)),))
        case nodes.Builtin("seq", (_, function)):
            return ValueType("seq", (types.base(of(function)).argument(-1),))
        case nodes.Builtin():
            return BOOL
    return UNKNOWN
