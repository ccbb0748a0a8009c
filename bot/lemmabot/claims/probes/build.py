"""Write the Dafny declarations whose proof would show that a contract says little."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice, product

from lemmabot.analysis.contracts import Contract, has_inputs
from lemmabot.claims.probes import shapes
from lemmabot.claims.probes.conditions import conditions_of
from lemmabot.dafny.project.scratch import spell_parameters
from lemmabot.dafny.source.declarations import DeclarationKind, Parameter
from lemmabot.dafny.source.lexer import one_line
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk
from lemmabot.evaluate.calls import result_names
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.samples import Samples
from lemmabot.evaluate.values import Unknown

MOST_OF_A_KIND = 6

# A probe takes the results as parameters, and a parameter is never fresh.
_SPEAKS_OF_ALLOCATION = re.compile(r"\b(?:fresh|allocated)\(")


class ProbeKind(Enum):
    CONTRADICTORY = auto()
    NEVER_APPLIES = auto()
    BY_TYPES = auto()
    HIDDEN = auto()
    CONSTANT_BODY = auto()
    ONLY_ANSWER = auto()
    TIGHTER = auto()
    UNNEEDED = auto()


@dataclass(frozen=True)
class Probe:
    kind: ProbeKind
    contract: Contract
    keyword: str
    signature: str
    clauses: tuple[str, ...]
    body: tuple[str, ...] = ()
    detail: str = ""
    """The bound, the condition or the precondition that it is about."""
    values: tuple[str, ...] = ()
    """What a constant body gives for each result."""

    @property
    def hides_functions(self) -> bool:
        return self.kind in (ProbeKind.BY_TYPES, ProbeKind.HIDDEN)

    def text(self, name: str) -> str:
        modifiers = sorted(self.contract.declaration.modifiers & {"static", "twostate"})
        head = " ".join([*modifiers, self.keyword, name + self.signature])
        body = ["{", *(f"  {line}" for line in self.body), "}"] if self.body else ["{}"]
        return "\n".join([head, *(f"  {clause}" for clause in self.clauses), *body])


def probes_for(contract: Contract) -> Iterator[Probe]:
    """Yield the probes that suit a contract. Raises ParseError if a clause cannot be read."""
    declaration = contract.declaration
    shape = shapes.shape_of(contract)
    if declaration.is_extreme:
        return
    if shape.is_refutation:
        # Syntax cannot tell `0 == 1` from `0 < 1`. If it is true, it refutes nothing.
        if shape.is_closed and contract.parameters and nodes.FALSE not in shape.conclusions:
            yield _lemma(ProbeKind.BY_TYPES, contract, _written(contract, "ensures"))
        return
    requires = _written(contract, "requires")
    if requires:
        yield _lemma(ProbeKind.CONTRADICTORY, contract, [*requires, "ensures false"])
    if contract.is_one_clause and not contract.clauses("ensures"):
        return
    yield from _never_applies(contract)
    if declaration.kind is DeclarationKind.LEMMA and not contract.results:
        yield from _hidden(contract)
        yield from islice(_tighter(contract), MOST_OF_A_KIND)
        yield from islice(_unneeded(contract), MOST_OF_A_KIND)
    elif declaration.kind is DeclarationKind.METHOD and not contract.is_one_clause:
        yield from islice(_constant_bodies(contract), MOST_OF_A_KIND)


def only_answer(constant: Probe) -> Probe:
    """Return a probe that verifies if the contract allows only what the constant body does."""
    contract = constant.contract
    frames = [clause.expression for clause in contract.clauses("modifies")]
    same = [_equals(r.name, v) for r, v in zip(contract.results, constant.values, strict=True)]
    same = same or [f"unchanged({frame})" for frame in frames]
    met = " && ".join(f"({clause.expression})" for clause in contract.clauses("ensures"))
    return Probe(
        ProbeKind.ONLY_ANSWER,
        contract,
        "method",
        _signature(contract, (*contract.parameters, *contract.results)),
        (*_written(contract, "requires", "modifies"), "ensures true"),
        (
            *(f"modify {frame};" for frame in frames),
            f"assert {met or 'true'} ==> {' && '.join(same)};",
        ),
    )


def _equals(result: str, value: str) -> str:
    if value.startswith("new "):
        return f"{result}.Length == 0"
    # The second half is never true; it gives the solver an element to try its quantifiers on.
    return (
        f"({result} == [] || {result}[0] !in {result})" if value == "[]" else f"{result} == {value}"
    )


def _lemma(kind: ProbeKind, contract: Contract, clauses: Sequence[str], detail: str = "") -> Probe:
    # Only a lemma's own signature is sure to suit a lemma, and it may say `new`.
    is_lemma = contract.declaration.kind is DeclarationKind.LEMMA
    signature = (
        one_line(contract.signature)
        if is_lemma and not contract.results
        else _signature(contract, contract.parameters)
    )
    return Probe(kind, contract, "lemma", signature, tuple(clauses), detail=detail)


def _signature(contract: Contract, parameters: Sequence[Parameter]) -> str:
    return f"{contract.lineage[0].type_parameters}({spell_parameters(parameters, ghosts=False)})"


def _written(contract: Contract, *keywords: str) -> list[str]:
    return [clause.text for clause in contract.clauses(*keywords)]


def _never_applies(contract: Contract) -> Iterator[Probe]:
    """Deny each condition, whatever the results are and whatever is modified."""
    declaration, kind = contract.declaration, ProbeKind.NEVER_APPLIES
    if declaration.parent and declaration.parent.attribute("autocontracts"):
        return  # its frame is not written down
    named = list(zip(contract.results, result_names(contract), strict=True))
    changes = [f"modify {clause.expression};" for clause in contract.clauses("modifies")]
    for condition in dict.fromkeys(filter(None, conditions_of(contract))):
        text = show(condition)
        denied = f"ensures {show(nodes.Unary('!', condition))}"
        clauses = (*_written(contract, "requires", "modifies"), denied)
        if not named and declaration.kind is DeclarationKind.LEMMA:
            yield _lemma(kind, contract, clauses, text)
        elif not _SPEAKS_OF_ALLOCATION.search(text):
            results = [replace(r, name=n) for r, n in named if n in free_variables(condition)]
            signature = _signature(contract, (*contract.parameters, *results))
            keyword = "method" if changes else "lemma"
            yield Probe(kind, contract, keyword, signature, clauses, tuple(changes), text)


def _hidden(contract: Contract) -> Iterator[Probe]:
    # Hiding takes away the functions' preconditions too, which `F.requires(x)` speaks of.
    for expression in contract.expressions("ensures"):
        members = (part.name for part in walk(expression) if isinstance(part, nodes.Member))
        if {"requires", "reads"}.intersection(members):
            return
    requires = _written(contract, "requires")
    ensures = _written(contract, "ensures") or ["ensures true"]
    yield _lemma(ProbeKind.BY_TYPES, contract, ensures)
    # A two-state lemma may rightly follow from `reads` clauses, which hiding leaves in place.
    if requires and "twostate" not in contract.declaration.modifiers:
        yield _lemma(ProbeKind.HIDDEN, contract, [*requires, *ensures])


def _tighter(contract: Contract) -> Iterator[Probe]:
    for part in shapes.parts(contract.expressions("ensures")):
        if isinstance(part, Binary) and (tighter := _tightened(part)):
            clauses = [*_written(contract, "requires"), f"ensures {show(tighter)}"]
            yield _lemma(ProbeKind.TIGHTER, contract, clauses, show(tighter))


def _tightened(comparison: Binary) -> Expression | None:
    found = shapes.bound(comparison)
    if found is None or not found[1].removeprefix("-").isdigit():
        return None
    term, limit = found
    moved = int(limit) + (1 if shapes.is_lower_bound(comparison) else -1)
    literal: Expression = nodes.Literal(nodes.LiteralKind.INT, str(abs(moved)))
    literal = nodes.Unary("-", literal) if moved < 0 else literal
    if term is comparison.left:
        return replace(comparison, right=literal)
    return replace(comparison, left=literal)


def _unneeded(contract: Contract) -> Iterator[Probe]:
    requires, ensures = contract.clauses("requires"), _written(contract, "ensures")
    for dropped in requires if ensures else ():
        kept = [clause.text for clause in requires if clause is not dropped]
        yield _lemma(ProbeKind.UNNEEDED, contract, [*kept, *ensures], dropped.expression)


def _constant_bodies(contract: Contract) -> Iterator[Probe]:
    has_effect = contract.results or contract.clauses("modifies")
    if not has_inputs(contract.lineage[0]) or not has_effect or _is_defined_outright(contract):
        return
    clauses = _written(contract, "requires", "modifies")
    clauses += _written(contract, "ensures") or ["ensures true"]
    choices = [_constants(contract, result.type) for result in contract.results]
    kind, signature = ProbeKind.CONSTANT_BODY, one_line(contract.signature)
    for values in product(*choices):
        body = tuple(f"{r.name} := {v};" for r, v in zip(contract.results, values, strict=True))
        yield Probe(kind, contract, "method", signature, tuple(clauses), body, values=values)


def _is_defined_outright(contract: Contract) -> bool:
    """Return whether every result has a postcondition of the form `result == ...`."""
    defined = {
        side
        for part in shapes.parts(contract.expressions("ensures"))
        if isinstance(part, Binary) and part.operator in ("==", "<==>") and part.left != part.right
        for side in (part.left, part.right)
    }
    return bool(contract.results) and all(nodes.Name(r.name) in defined for r in contract.results)


def _constants(contract: Contract, type_text: str) -> list[str]:
    evaluator = Evaluator(contract.program, contract.declaration)
    try:
        return [evaluator.literal(v) for v in Samples(evaluator).of(evaluator.type(type_text))[:4]]
    except Unknown:
        return []
