"""Put into words why a proof broke, and whether it can be mended."""

from lemmabot.findings import Breakage
from lemmabot.text import some_of


def cause(breakage: Breakage, others: tuple[str, ...] = ()) -> str:
    """Say which edits broke a proof. `others` are the other declarations that they broke."""
    edits = some_of(breakage.edits)
    also = f" So did {some_of(others)}." if others else ""
    if not breakage.edits:
        return f"It verified on the base, and no declaration that it uses was edited.{also}"
    if not breakage.is_certain:
        doubt = f"It is not certain which edit broke it. Look first at {edits}."
        return f"It had no such error on the base.{also} {doubt}"
    return f"It verified until the edit{'s' * bool(breakage.edits[1:])} to {edits}.{also}"


def falsehood(breakage: Breakage) -> str:
    if breakage.counterexample is None:
        return ""
    values = ", ".join(f"{name} = {value}" for name, value in breakage.counterexample)
    where = f" for `{values}`" if values else ""
    advice = "Change its statement, or the edit."
    return f"Dafny proves that it is now false{where}, so no proof can help. {advice}"


def explanation(breakage: Breakage | None, others: tuple[str, ...] = ()) -> str:
    return f"{cause(breakage, others)} {falsehood(breakage)}".strip() if breakage else ""
