"""Find the implications in a contract that may make it say nothing."""

from collections.abc import Iterator

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.types import syntax_of
from lemmabot.claims.probes import shapes
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Node
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk
from lemmabot.evaluate.calls import postconditions


def conditions_of(contract: Contract) -> list[Expression | None]:
    """Return, for each conjunct of the postconditions, when it applies; None if it always does."""
    return [_condition(part) for part in shapes.parts(postconditions(contract))]


def _condition(part: Expression) -> Expression | None:
    match part:
        case Binary("==>", condition, rest) | Binary("<==", rest, condition):
            inner = _condition(rest)
            return Binary("&&", condition, inner) if inner else condition
    return None


def existential_implications(contract: Contract) -> Iterator[tuple[Expression, Expression]]:
    """Yield each `exists x :: A ==> B` under the postconditions, with its `A`."""
    for node in (node for text in _promised(contract) for node in walk(text)):
        match node:
            case nodes.Quantifier("exists", variables, None, Binary("==>", condition, _)):
                if any(variable.name in free_variables(condition) for variable in variables):
                    yield node, condition


def _promised(contract: Contract) -> list[Node]:
    """Return the postconditions, and the bodies of the functions that they lead to."""
    functions = [d for d in contract.definitions if d.kind.is_function]
    try:
        found: list[Node] = [*contract.expressions("ensures")]
        for text in found:
            names = shapes.names_in(text, {function.name for function in functions})
            found += filter(None, (syntax_of(f).body for f in functions if f.name in names))
            functions = [function for function in functions if function.name not in names]
    except ParseError:
        return []
    return found
