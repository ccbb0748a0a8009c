"""Put a run's counts, times and costs into words."""

from collections.abc import Sequence

from lemmabot.findings import Level, Operation, TargetStatus, Usage
from lemmabot.report.model import Report
from lemmabot.text import counted

_LEVELS: dict[Level | None, str] = {
    Level.TACTIC: "L0 tactic",
    Level.MODEL: "L1 model",
    Level.STRONGER_MODEL: "L3 stronger model",
    Level.SKELETON: "L4",
}


def footer(report: Report) -> list[str]:
    """Return what the solver did, and with which tools."""
    parts = []
    if report.proofs and ((queries := report.proofs.queries).solved or queries.reused):
        parts.append(f"Solver queries: {queries.solved} solved, {queries.reused} reused")
    return [*parts, *report.toolchains, *([spent(report.usage)] if report.usage.calls else [])]


def operation_rows(operations: Sequence[Operation]) -> list[str]:
    """`Shorten ....... VERIFIED (3 iterations)`, then level, time and cost, in columns."""
    width = min(max((len(operation.name) for operation in operations), default=0), 60) + 8
    statuses = [f"{o.status.upper()} ({counted(o.iterations, 'iteration')})" for o in operations]
    status_width = max(map(len, statuses), default=0)
    levels = [_LEVELS.get(operation.level, "") for operation in operations]
    level_width = max(map(len, levels), default=0)
    return [
        f"{o.name + ' ':.<{width}} {status:<{status_width}}  {level:<{level_width}}"
        f"  {o.seconds:5.1f} s  {dollars(o.usage.cost_usd)}"
        for o, status, level in zip(operations, statuses, levels, strict=True)
    ]


def operation_totals(operations: Sequence[Operation]) -> str:
    verified = sum(operation.status is TargetStatus.VERIFIED for operation in operations)
    iterations = counted(sum(operation.iterations for operation in operations), "iteration")
    seconds = sum(operation.seconds for operation in operations)
    usage = sum((operation.usage for operation in operations), Usage())
    return (
        f"{verified} of {len(operations)} verified: {iterations}, {seconds:.1f} s, {spent(usage)}"
    )


def spent(usage: Usage) -> str:
    if not usage.calls:
        return "no model calls"
    return f"{counted(usage.calls, 'model call')}, {dollars(usage.cost_usd)}"


def dollars(amount: float) -> str:
    """Write a cost. It is never rounded down to nothing."""
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:.2f}"
