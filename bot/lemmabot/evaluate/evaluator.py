"""Evaluate Dafny terms on concrete values, within a budget of steps.

Where it cannot tell, it raises `Unknown` and never guesses. It looks into opaque functions and
does not check types, so what it finds is a candidate, for Dafny to confirm.
"""

from collections.abc import Callable, Mapping

from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import ValueType
from lemmabot.cancellation import checkpoint
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax.nodes import Expression, Type
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.evaluate.interpreter.definitions import Definitions
from lemmabot.evaluate.interpreter.machine import Frame
from lemmabot.evaluate.interpreter.operations import truth
from lemmabot.evaluate.interpreter.terms import Terms
from lemmabot.evaluate.values import Heap, OutOfFuel, Unknown, Unrefuted, Value, Variant, literal

FUEL = 20_000


class Evaluator:
    """Evaluates terms as they read inside one declaration. Keep one: it remembers calls."""

    def __init__(self, program: Program, inside: Declaration, fuel: int = FUEL) -> None:
        self.definitions = Definitions(program)
        self.site = Symbol.of(inside)
        self.fuel = fuel
        self.steps = 0
        """All the steps taken so far, by which a search can limit itself without a clock."""
        self._machine = Terms(self.definitions)

    def value(
        self,
        term: Expression,
        variables: Mapping[str, Value],
        heap: Heap | None = None,
        old: Heap | None = None,
    ) -> Value:
        """Evaluate a term, or raise `Unknown`. `this` is a variable, and `old(...)` reads `old`."""
        frame = Frame(variables, self.site, heap or {}, old or {})
        return self._fuelled(lambda: self._machine.run(term, frame))

    def holds(
        self,
        formula: Expression,
        variables: Mapping[str, Value],
        heap: Heap | None = None,
        old: Heap | None = None,
    ) -> bool | None:
        """Evaluate a formula. Return None if it is unknown, or has no value."""
        try:
            return truth(self.value(formula, variables, heap, old))
        except Unknown:
            return None

    def seems_to_hold(
        self, formula: Expression, variables: Mapping[str, Value], heap: Heap | None = None
    ) -> bool | None:
        """Like `holds`, but judges a quantifier with no finite range by the values it tried."""
        try:
            return truth(self.value(formula, variables, heap))
        except Unrefuted as doubt:
            return doubt.so_far
        except Unknown:
            return None

    def type(self, written: Type | str) -> ValueType:
        return self.definitions.type(written, self.site)

    def admits(self, type_: ValueType, value: Value) -> bool:
        """Return whether the value is known to meet the constraints of its type."""
        try:
            return bool(self._fuelled(lambda: self._machine.admits(type_, value)))
        except Unknown:
            return False

    def literal(self, value: Value) -> str:
        """Write a value as Dafny text, with constructors qualified as far as this place needs."""
        return literal(value, self._spell)

    def calls(self) -> list[tuple[Symbol, tuple[Value, ...], Value]]:
        """Return each call so far that had no receiver, with its result; inner ones come first."""
        made = self._machine.results.items()
        return [(site, given, result) for (site, this, given), result in made if this is None]

    def name_of(self, function: Symbol) -> str:
        """Write a function's name as this place can. Raises `Unknown` if it cannot."""
        words = function.qualified_name.split(".")
        for path in (words[-1], *(f"{alias}.{words[-1]}" for alias in self._imports())):
            if self.definitions.lookup(path, self.site) == (function,):
                return path
        raise Unknown(f"{words[-1]} is not visible")

    def _imports(self) -> list[str]:
        return [d.name for d in self.definitions.program.declarations if d.kind == "import"]

    def _spell(self, variant: Variant) -> str:
        words = [*variant.datatype.split("."), variant.name]
        for path in (words[-1:], words[-2:], *([alias, *words[-2:]] for alias in self._imports())):
            found = self.definitions.lookup(".".join(path[:-1] or path), self.site)
            if {site.qualified_name for site in found} == {variant.datatype}:
                return ".".join(path)
        return ".".join(words)

    def _fuelled(self, compute: Callable[[], Value]) -> Value:
        checkpoint()
        self._machine.fuel = self.fuel
        try:
            return compute()
        except RecursionError:
            raise OutOfFuel("the recursion is too deep") from None
        except (TypeError, AttributeError) as error:  # Dafny has not always seen the text yet
            raise Unknown("it is ill-typed") from error
        except ParseError as error:
            raise Unknown("a definition cannot be read") from error
        finally:
            self.steps += self.fuel - self._machine.fuel
