"""What is in scope and what is known at one point of a body."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from lemmabot.dafny.syntax.nodes import TRUE, Expression, Type
from lemmabot.dafny.syntax.scopes import fresh_name
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.logic.decide import entails, possible
from lemmabot.tactics.logic.terms import unique
from lemmabot.tactics.plans.plan import Declare, Pick, Step
from lemmabot.tactics.plans.scope import VisibleNames
from lemmabot.tactics.plans.term_types import Typing

INDEX_NAMES = ("i", "j", "m", "p")
BOUND_NAMES = ("k", "l", "q", "t")


@dataclass(frozen=True, eq=False)
class Context:
    typing: Typing
    known: tuple[Expression, ...] = ()
    inputs: tuple[Expression, ...] = ()
    """The parameters, and then the fields."""

    @property
    def scope(self) -> VisibleNames:
        return self.typing.scope

    @property
    def taken(self) -> set[str]:
        return {*self.typing.variables, *self.scope.names}

    def fresh(self, *wanted: str) -> str:
        taken = self.taken
        return next((name for name in wanted if name not in taken), fresh_name(wanted[0], taken))

    def declare(self, name: str, type_: Type | None) -> "Context":
        return replace(self, typing=self.typing.bind({name: type_}))

    def after(self, steps: Iterable[Step]) -> "Context":
        declared = {step.name: step.type for step in steps if isinstance(step, Declare | Pick)}
        return replace(self, typing=self.typing.bind(declared))

    def assume(self, *formulas: Expression) -> "Context":
        parts = (part for formula in formulas for part in conjuncts(formula) if part != TRUE)
        return replace(self, known=tuple(unique([*self.known, *parts])))

    def entails(self, formula: Expression) -> bool:
        return entails(self.known, formula)

    def allows(self, formula: Expression) -> bool:
        return possible(self.known, formula)
