"""Cache what is worked out from one object on that object, so that both go at the same time."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

_Owner = TypeVar("_Owner")
_Result = TypeVar("_Result")


def cached_on_argument(function: Callable[[_Owner], _Result]) -> Callable[[_Owner], _Result]:
    """Like `cached_property`, for a function that its argument's own layer may not import."""
    key = f"{function.__module__}.{function.__name__}"

    @wraps(function)
    def cached(owner: _Owner) -> _Result:
        kept: dict[str, _Result] = vars(owner)
        # Of two threads that race, both get the result that was stored first.
        return kept[key] if key in kept else kept.setdefault(key, function(owner))

    return cached
