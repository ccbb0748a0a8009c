"""Values of a type that can be written down without looking at any input."""

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.names import resolve
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax.nodes import NamedType, TupleType, Type
from lemmabot.dafny.syntax.parser import ParseError, parse_type
from lemmabot.dafny.syntax.printer import show

_DEEPEST = 4
_BUILT_IN = {
    "bool": ["false", "true"],
    "int": ["0", "1", "-1"],
    "nat": ["0", "1"],
    "real": ["0.0", "1.0"],
    "char": ["'a'", "'b'"],
    "string": ['""', '"a"'],
}
_DISPLAYS = {"seq": "[{}]", "set": "{{{}}}", "iset": "iset{{{}}}", "multiset": "multiset{{{}}}"}


def constants(contract: Contract, type_: Type, depth: int = 0) -> list[str]:
    """Distinct values, plainest first; none for a type that is abstract or a class."""
    if depth > _DEEPEST:
        return []
    if isinstance(type_, TupleType):
        items = [constants(contract, item, depth + 1) for item in type_.items]
        return [f"({', '.join(row)})" for row in zip(*items, strict=False)]
    if not isinstance(type_, NamedType):
        return []
    name = type_.name
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if name.startswith("bv") and name[2:].isdigit():
        return _BUILT_IN["nat"]
    if name in ("map", "imap"):
        return [f"{name}[]"]
    if name in _DISPLAYS and type_.arguments:
        elements = ["", *constants(contract, type_.arguments[0], depth + 1)[:1]]
        return [_DISPLAYS[name].format(element) for element in elements]
    if name == "array" and type_.arguments:
        return [f"new {show(type_.arguments[0])}[0]"]
    if name.endswith("?"):
        return ["null"]
    declared = resolve(contract.program, name, contract.declaration)
    return _of_declared(contract, declared[0], name, depth) if declared else []


def _of_declared(contract: Contract, declared: Declaration, name: str, depth: int) -> list[str]:
    words = [token.text for token in declared.header_tokens]
    if declared.kind is DeclarationKind.DATATYPE:
        around = zip(words, words[1:], [*words[2:], ""], strict=False)
        return [
            f"{name}.{word}"
            for before, word, after in around
            if before in ("=", "|") and after != "(" and word in declared.introduces
        ][:3]
    if declared.kind not in (DeclarationKind.TYPE, DeclarationKind.NEWTYPE) or "=" not in words:
        return []
    base = words[words.index("=") + 1 :]
    if "|" in base:
        base = base[2 : base.index("|")] or ["int"]  # `x: T | ...`, or `x | ...`
    try:
        return constants(contract, parse_type(" ".join(base)), depth + 1)
    except ParseError:
        return []
