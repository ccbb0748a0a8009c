"""Work out the calls whose arguments decide which branch of the function is taken.

With `e == Zero`, a claim about `Meaning(Times(e, f))` may come to one about `Nothing()`.
"""

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Binary, Conditional, Expression, Node
from lemmabot.dafny.syntax.walk import rewrite
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.reader import LARGEST_TERM, Values
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.simplify import decided, simplify

_DEEPEST = 3


def evaluated(case: Case, term: Expression, depth: int = _DEEPEST) -> Expression:
    """Return a term that is equal to this one here."""
    words = case.words

    def step(node: Node) -> Node:
        applied = words.applied(node)
        if not (applied and isinstance(words.body(words.generic(applied.symbol)), Conditional)):
            return node
        value = words.body(applied) or TRUE
        while isinstance(value, Conditional):
            if (test := settled(case, value.condition)) not in (TRUE, FALSE):
                return node
            value = value.then if test == TRUE else value.otherwise
        is_plain = is_speakable(value) and terms.size(value) <= LARGEST_TERM
        return evaluated(case, value, depth - 1) if is_plain else node

    return rewrite(words.written_out(term, case.once(_constructed)), step) if depth else term


def settled(case: Case, test: Expression) -> Expression:
    """Return `true` or `false` if constructors and arithmetic decide a test here."""

    def compared(node: Node) -> Node:
        if isinstance(node, Binary) and node.operator in ("==", "!="):
            names = {_constructor(case, node.left), _constructor(case, node.right)}
            if len(names) == 2 and all(names):
                return TRUE if node.operator == "!=" else FALSE
        return node

    known = case.words.written_out(test, case.once(_constructed))
    return decided(case.bounds, simplify(rewrite(known, compared)))


def _constructed(case: Case) -> Values:
    """Return the variables that a premise equates with a constructor's value."""
    equations = (each for each in case.known if isinstance(each, Binary) and each.operator == "==")
    return {
        each.left.name: each.right
        for each in equations
        if isinstance(each.left, nodes.Name) and _constructor(case, each.right)
    }


def _constructor(case: Case, value: Expression) -> str:
    """Return the name of the constructor that a term applies, if it does."""
    found = case.words.spelling.constructor_of(value)
    return found.name if found else ""
