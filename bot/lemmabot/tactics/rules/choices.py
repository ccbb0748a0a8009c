"""Follow a function that takes any member out of a set or map, with `var x :| x in s`."""

from collections.abc import Iterator

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Name
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms


def choices(
    words: Vocabulary, applied: Application, member: Name
) -> Iterator[tuple[Expression, Expression]]:
    """Yield what a call chooses from, and the equation that holds if it chooses `member`."""
    body = words.body(applied) or nodes.TRUE
    for part in terms.unique(terms.subexpressions(body)):
        match part:
            case Binary("-", whole, nodes.Display("set", (Name() as chosen,))):
                step = substitute(_branch_with(body, chosen), {chosen.name: member})
                is_choice = whole in applied.values.values() and not is_speakable(chosen)
                if is_choice and is_speakable(step):
                    yield whole, terms.equal(words.call(applied), step)


def _branch_with(body: Expression, chosen: Name) -> Expression:
    """Leave out the base cases, which are told apart before anything is chosen."""
    while isinstance(body, nodes.Conditional) and not terms.contains(body.condition, chosen):
        body = body.then if terms.contains(body.then, chosen) else body.otherwise
    return body
