"""One step of a proof, with the condition under which it applies, and its text."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, Member, Name, Node, Variable
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts, rewrite
from lemmabot.tactics.candidate import INDENT, Helper, Line
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.layout import before_brace
from lemmabot.tactics.logic import terms


@dataclass(frozen=True)
class Place:
    """Where in a formula a term stands: under which quantifiers, and in which branch."""

    binders: tuple[Variable, ...] = ()
    guards: tuple[Expression, ...] = ()

    def assuming(self, *conditions: Expression) -> "Place":
        parts = (part for each in conditions for part in conjuncts(each) if part != nodes.TRUE)
        guards = terms.unique([*self.guards, *parts])
        # One case of a `match` need not say that it is none of the earlier ones.
        decided = set(filter(None, map(_tested, guards)))
        kept = (
            g for g in guards if not (isinstance(g, nodes.Unary) and _tested(g.operand) in decided)
        )
        return replace(self, guards=tuple(kept))

    def binding(self, variables: Sequence[Variable], limit: Expression | None) -> "Place":
        plain = tuple(Variable(each.name, each.type) for each in variables)
        limits = terms.binder_limits([replace(each, type=None) for each in variables], limit)
        return replace(self, binders=self.binders + plain).assuming(limits)

    def joined(self, other: "Place") -> "Place":
        return Place(tuple(terms.unique(self.binders + other.binders)), self.guards).assuming(
            *other.guards
        )

    def around(self, term: Node) -> "Place":
        """Leave out the variables that a term does not use, and the guards on them."""
        used = free_variables(term)
        unused = [each.name for each in self.binders if each.name not in used]
        guards = (g for g in self.guards if is_speakable(g) and not terms.mentions(g, unused))
        return Place(tuple(each for each in self.binders if each.name in used), tuple(guards))

    def inside(self, outer: "Place") -> "Place":
        """Leave out what an enclosing place already gives."""
        given = {each.name for each in outer.binders}
        binders = tuple(each for each in self.binders if each.name not in given)
        return Place(binders, tuple(each for each in self.guards if each not in outer.guards))


ANYWHERE = Place()


def _tested(test: Expression) -> Expression | None:
    return test.receiver if isinstance(test, Member) and test.name.endswith("?") else None


@dataclass(frozen=True)
class Hint:
    keyword: str
    """`assert` or `reveal`; empty for a call."""
    term: Expression
    place: Place = ANYWHERE
    needs: tuple[Expression, ...] = ()
    """What makes it well-formed. As guards, these let it stand where it does not apply."""
    plainer: tuple[Expression, ...] = ()
    """Simpler assertions, each of which does as well if it holds."""
    helper: Helper | None = None
    """The new lemma that it calls."""

    @property
    def is_ground(self) -> bool:
        """It needs no `forall` around it."""
        return not self.place.around(self.term).binders

    def line(self, outer: Place) -> Line:
        """Write it with all of its guards, and keep the ways to write it with fewer."""
        own = self.place.around(self.term)
        place, full = own.inside(outer), own.assuming(*self.needs).inside(outer)
        single = terms.unique([*place.guards[:3], *full.guards[len(place.guards) :][:2]])
        choices = [(), *((guard,) for guard in single), place.guards[:2], place.guards]
        cautious = self._text(place.binders, full.guards)
        simpler = [replace(self, term=term) for term in self.plainer]
        texts = [
            *(each._text(place.binders, ()) for each in simpler),
            *(each._text(place.binders, full.guards) for each in simpler),
            *(
                self._text(place.binders, guards)
                for guards in (choices[:1] if simpler else choices)
            ),
        ]
        plainer = terms.unique(text for text in texts if text != cautious)
        return Line(cautious, guess=True, helper=self.helper, plainer=tuple(plainer))

    def _text(self, binders: Sequence[Variable], guards: Collection[Expression]) -> str:
        condition = terms.rechain(terms.conjoin(guards))
        if binders and self.keyword == "assert":
            whole = nodes.Quantifier(
                "forall", tuple(binders), None, terms.implies(condition, self.term)
            )
            return f"assert {written(whole)};"
        statement = f"{self.keyword} {written(self.term)};".lstrip()
        if binders:
            return f"{forall_header(binders, guards)} {{\n{INDENT}{statement}\n}}"
        if guards:
            return f"if {before_brace(_plain(condition))} {{\n{INDENT}{statement}\n}}"
        return statement


def fact(formula: Expression, place: Place, *conditions: Expression) -> Hint:
    return Hint("assert", formula, place.assuming(*conditions))


def forall_header(
    binders: Iterable[Variable], guards: Collection[Expression], attributes: Iterable[Node] = ()
) -> str:
    header = " ".join(["forall", ", ".join(map(show, binders)), *map(show, attributes)])
    limit = _plain(terms.rechain(terms.conjoin(guards)))
    return f"{header} | {before_brace(limit)}" if guards else header


def written(term: Expression) -> str:
    return show(_plain(term))


def _plain(term: Expression) -> Expression:
    """Leave out `this.`, as people do."""

    def step(node: Node) -> Node:
        is_own = isinstance(node, Member) and node.receiver == Name("this")
        return Name(node.name) if is_own and isinstance(node, Member) else node

    return rewrite(term, step)
