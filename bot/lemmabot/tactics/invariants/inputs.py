"""Longer inputs to run a loop on. On the plainest ones, too many wrong guesses hold by chance."""

from collections.abc import Iterator
from math import prod
from random import Random

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.types import ValueType
from lemmabot.evaluate.samples import Samples, input_types, unshared
from lemmabot.evaluate.values import Array, Value

_MOST = 400
_LENGTHS = (4, 5, 6)
_LARGEST = 10
"""A function that calls itself twice takes too many steps on larger numbers."""


def longer_inputs(contract: Contract, samples: Samples) -> Iterator[dict[str, Value]]:
    """Yield seeded random inputs. Some are sorted or equally long, as is often required."""
    chance, types = Random(0), input_types(contract, samples.evaluator)

    def value(type_: ValueType, length: int) -> Value:
        if type_.name in ("int", "nat"):
            return chance.choice((0, length, *range(1, length), chance.randrange(_LARGEST + 1)))
        if type_.name == "array2" and type_.argument(0).name == "int":
            shape = (length - 2, length - 1)
            return Array(tuple(chance.choices(range(8), k=prod(shape))), shape)
        if type_.name not in ("seq", "array") or not samples.of(element := type_.argument(0)):
            return unshared(chance.choice(samples.of(type_)))
        if element.name in ("int", "nat"):
            numbers = chance.choices(range(-2 * (element.name == "int"), 8), k=length)
            row: tuple[Value, ...] = tuple(sorted(numbers) if chance.randrange(4) == 0 else numbers)
        else:
            row = tuple(map(unshared, chance.choices(samples.of(element), k=length)))
        return Array.of(row, element.text) if type_.name == "array" else row

    for _ in range(_MOST if all(map(samples.of, types.values())) else 0):
        lengths = chance.choice(([chance.choice(_LENGTHS)], _LENGTHS))
        yield {name: value(type_, chance.choice(lengths)) for name, type_ in types.items()}
