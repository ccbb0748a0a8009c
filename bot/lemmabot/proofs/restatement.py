"""Write the base's contracts and definitions into a scratch copy of the head.

An old definition is copied in under another name. One that kept its values and changed its
parameters gets an adapter, which takes the old arguments and calls the head's version. Every other
name has to mean there what it meant in the base; where one does not, the old text cannot be stated,
and nothing is asked.
"""

from collections.abc import Container, Iterable, Iterator, Mapping

from lemmabot.analysis.contracts import ComparableContract, Contract
from lemmabot.analysis.dependencies import Edge, private_text
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.scratch import Edit, add_after, type_arguments
from lemmabot.dafny.project.spelling import auto_requires_mark
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import one_line
from lemmabot.dafny.syntax.printer import show
from lemmabot.probes.text import renamed, transparent_text
from lemmabot.proofs.changed_definitions import Difference

OLD, _ADAPTER = "_lemmabot_old", "_lemmabot_adapter"

Copies = Mapping[Symbol, Difference]
"""The base's definitions that one scratch program copies, each with a contract that rests on it."""


def can_restate(difference: Difference, copied: Iterable[Symbol], *, contract: bool) -> bool:
    """Return whether the copies, and the old contract too, would keep their meaning in the head."""
    places = {old: _place_for(old, difference) for old in copied}
    if not all(place and _can_be_copied(old) for old, place in places.items()):
        return False
    texts = [(old.declaration, old, Symbol.of(place)) for old, place in places.items() if place]
    if contract:
        old, new = difference.old, difference.new
        texts += ((version, old.symbol, new.symbol) for version in old.lineage)
    return all(reads_the_same(difference, *text) for text in texts)


def new_spellings(
    difference: Difference, copied: Container[Symbol], *definitions: Symbol
) -> dict[str, str]:
    """Return how an old contract and these definitions spell what is copied, renamed or reshaped.

    Only what they rest on counts, since another class or module may have a namesake.
    """
    old, renaming = difference.old, difference.history.renaming
    graph = old.analysis.dependencies
    beneath = (old.symbol, *old.beneath.values(), *graph.closure(definitions, Edge.VALUE))
    spellings: dict[str, str] = {}
    if renaming.declarations or renaming.parts:
        later = {now.declaration: s for s in beneath[1:] if (now := difference.successor(s))}
        spellings = {was: now for (owner, now), was in renaming.parts.items() if owner in later}
        spellings |= {s.name: now.name for now, s in later.items() if s.name != now.name}
    spellings |= {symbol.name: symbol.name + _ADAPTER for symbol in _adapted(difference)}
    return spellings | {symbol.name: symbol.name + OLD for symbol in beneath if symbol in copied}


def copy_edits(copies: Copies, differences: Iterable[Difference]) -> Iterator[Edit]:
    """Yield the copies, and the adapters that these contracts need."""
    for old, difference in copies.items():
        if place := _place_for(old, difference):
            text = transparent_text(difference.old.program, old.declaration)
            spellings = new_spellings(difference, copies, old)
            yield add_after(place, renamed(_with_its_own_mode(difference, old, text), spellings))
    for old, difference in {old: each for each in differences for old in _adapted(each)}.items():
        now, declaration = difference.successor(old), old.declaration
        assert now is not None
        if call := new_call(difference, old, now, now.declaration.name):
            end = declaration.signature.end
            signature = one_line(declaration.tokens_in(Span(declaration.keyword_span.start, end)))
            words = sorted(declaration.modifiers & {"ghost", "static"})
            frames = (c.text for c in declaration.clauses if c.keyword in ("requires", "reads"))
            own = new_spellings(difference, copies, old) | {old.name: old.name + _ADAPTER}
            header = renamed("\n".join([" ".join([*words, signature]), *frames]), own)
            yield add_after(now.declaration, f"{header}\n{{ {''.join(call)} }}")


def new_call(
    difference: Difference, old: Symbol, now: Symbol, callee: str
) -> tuple[str, str] | None:
    """Write the call that hands the old parameters to the head's version, after any defaults.

    Returns None if there is no such call.
    """
    before = ComparableContract.of(difference.old.program, old)
    after = ComparableContract.of(difference.new.program, now)
    given, formals = [p.name for p in before.parameters], after.syntax.parameters
    shape = difference.projection.shape(now)
    is_reshaped = shape.order or difference.projection.shape(old).parameters
    if len(given) != len(formals) and not is_reshaped:
        return None
    defaults, arguments = "", []
    order = difference.after.renaming.order(now.declaration, len(formals))
    for at, formal, parameter in zip(order, formals, after.parameters, strict=True):
        if at >= len(given) and formal.default is None:
            return None
        if at >= len(given) and formal.default:
            defaults += f"var {formal.name}: {parameter.type} := {show(formal.default)}; "
        arguments.append(given[at] if at < len(given) else formal.name)
    if any("nameonly" in formal.modifiers for formal in formals):
        arguments = [f"{f.name} := {each}" for f, each in zip(formals, arguments, strict=True)]
    signatures = (difference.before.contract(old), difference.after.contract(now))
    is_as_generic = len({each.signature.generics for each in signatures}) == 1
    types = type_arguments(before.lineage[0]) if is_as_generic else ""  # or else Dafny infers them
    return defaults, f"{callee}{types}({', '.join(arguments)})"


def old_cases_only(difference: Difference, old: Symbol, *, results: bool = False) -> list[str]:
    """Return conditions that keep the inputs, or the results, to the base's constructors."""
    contract, found = ComparableContract.of(difference.old.program, old), list[str]()
    types, syntax = contract.analysis.types, contract.syntax
    formals = syntax.results if results else syntax.parameters
    values = [(formal.name, types.read(formal.type, old)) for formal in formals]
    owner = contract.analysis.symbols.owner(old)
    if owner and not results and "static" not in old.declaration.modifiers:
        values.append(("this", types.itself(owner)))
    for name, written in values:
        datatype = types.base(written).symbol
        now = datatype and difference.successor(datatype)
        if now and (not results or datatype in difference.guarded):
            value = name or f"{old.name}({', '.join(p.name for p in contract.parameters)})"
            found += (
                f"!{value}.{case}?" for case in sorted(difference.projection.shape(now).cases)
            )
    return found


def _adapted(difference: Difference) -> list[Symbol]:
    """Return the functions that an old contract can call only through an adapter."""
    reordered, shape = difference.after.renaming.positions, difference.projection.shape
    return [
        old
        for old in (difference.old.symbol, *difference.old.beneath.values())
        if old.kind.is_function and (now := difference.successor(old))
        if now.kind.is_function and not now.is_inherited
        if now.declaration in reordered or shape(old).parameters
    ]


def _with_its_own_mode(difference: Difference, old: Symbol, text: str) -> str:
    """Keep a copy from taking `{:autoReq}`, or its absence, from the module that it is put in."""
    declaration, now = old.declaration, difference.successor(old)
    was = difference.old.prints.has_auto_requires(old)
    if not now or was == difference.new.prints.has_auto_requires(now):
        return text
    keyword = declaration.source.slice(declaration.keyword_span)
    mode = "" if auto_requires_mark(declaration) else f" {{:autoReq {str(was).lower()}}}"
    return text.replace(keyword, keyword + mode, 1)


def _can_be_copied(old: Symbol) -> bool:
    """Return whether a copy means the same. That of a class or datatype would be another type."""
    kind = old.declaration.kind
    is_value = kind.is_function or kind in (DeclarationKind.CONST, DeclarationKind.TYPE)
    return is_value and not old.is_inherited


def _place_for(old: Symbol, difference: Difference) -> Declaration | None:
    """Return a declaration of the head in the same scope, after which the copy can stand."""
    if now := difference.successor(old):
        return None if now.is_inherited else now.declaration
    scope = old.qualified_name.removesuffix(old.declaration.name)
    return next(
        (d for d in difference.program.declarations if d.qualified_name == scope + d.name), None
    )


def reads_the_same(difference: Difference, text: Declaration, then: Symbol, now: Symbol) -> bool:
    """Return whether each name in an old text, read at `now`, means what it meant at `then`."""
    old, new = difference.old, difference.new
    before = old.analysis.names.resolution(text, then)
    after = new.analysis.names.resolution(text, now)
    body = text.body if then == old.symbol and text.kind.is_callable else private_text(text)
    for offset, meant in before.referents.items():
        if (body and body.covers(offset)) or not meant.symbols or meant.symbols == (then,):
            continue
        successors = [difference.successor(symbol) for symbol in meant.symbols]
        pairs = list(zip(meant.symbols, successors, strict=True))
        if any(b is None or a.declaration.name != b.declaration.name for a, b in pairs):
            continue  # it is spelled anew
        found = after.referents.get(offset)
        if found and found.is_guess and not meant.is_guess:
            continue  # Dafny finds it through a copy or a new name, or else refuses the probe
        if found is None or set(found.symbols) != set(successors):
            return False
        if meant.part and any(_moved(difference, meant.part, a, b) for a, b in pairs if b):
            return False
    return before.is_readable


def _moved(difference: Difference, parameter: str, old: Symbol, new: Symbol) -> bool:
    """Return whether a named argument would go to another parameter."""
    before = Contract(difference.old.program, old.declaration).parameters
    after = Contract(difference.new.program, new.declaration).parameters
    return [p.name == parameter for p in before] != [p.name == parameter for p in after]
