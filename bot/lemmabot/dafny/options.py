"""Turn a project's options into flags."""

from collections.abc import Mapping

from lemmabot.config import OptionValue


def flags(options: Mapping[str, OptionValue], version: tuple[int, ...]) -> list[str]:
    """Flags for every option but the resource and time limits, which the adapter spells."""
    if version < (4,):
        return []
    return [
        f"--{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, value in sorted(options.items())
        if name not in ("resource-limit", "verification-time-limit")
    ]
