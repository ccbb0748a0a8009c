"""The one kind of error that is meant to be read by a person."""

from collections.abc import Iterable
from difflib import get_close_matches


class LemmabotError(Exception):
    """lemmabot could not run. The message names the cause and the next step."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the choices nearest to `word`, with a leading space, or nothing."""
    nearest = get_close_matches(word, sorted(set(choices)), n=3, cutoff=0.5)
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""
