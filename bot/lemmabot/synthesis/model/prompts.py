"""Put a prompt together from templates/synthesis/, and take the Dafny out of a reply.

The rules and the context stay the same for all of a target's attempts, so the vendor caches them.
The strategy, the last candidate and its errors come after.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum

from lemmabot.dafny.run.dialect import Dialect
from lemmabot.resources import render
from lemmabot.synthesis.model.context import PromptContext
from lemmabot.synthesis.model.examples import examples_for, hints_for
from lemmabot.synthesis.model.feedback import Miss
from lemmabot.synthesis.tasks import Task

_LANGUAGES = ("dafny", "dfy", "")
_FENCED = re.compile(r"^[ \t]*(`{3,})[ \t]*(\w*)[ \t\r]*\n(.*?)^[ \t]*\1", re.DOTALL | re.MULTILINE)


class Strategy(StrEnum):
    """Each is the name of a template."""

    DIRECT = "direct"
    EXAMPLE_LED = "example-led"
    PLAN_FIRST = "plan-first"
    ESCALATION = "escalation"


@dataclass(frozen=True)
class Briefing:
    """What every prompt about one target starts from."""

    task: Task
    dialect: Dialect
    context: PromptContext
    weak_body: str = ""
    forbidden: Sequence[str] = ()

    def system_text(self) -> str:
        return render("synthesis/system.md.j2", dialect=self.dialect)

    def context_text(self) -> str:
        return render(
            "synthesis/context.md.j2",
            **asdict(self.context),
            name=self.task.name,
            is_repair=self.task.is_repair,
            advice=self.task.request.advice.strip(),
            fenced=_fenced,
        )

    def attempt_text(self, strategy: Strategy, miss: Miss | None, *, is_own: bool) -> str:
        """`is_own` says that `miss` is this rung's last answer."""
        hints = []
        if miss and not miss.refused:
            messages = [complaint.message for complaint in miss.complaints]
            hints = hints_for(messages, f"{miss.code}\n{self.context.definitions}")
        wants_examples = strategy is Strategy.EXAMPLE_LED
        return render(
            "synthesis/attempt.md.j2",
            strategy=strategy.value,
            examples=examples_for(self.task.declaration) if wants_examples else (),
            weak_body=self.weak_body,
            forbidden=self.forbidden,
            miss=miss,
            is_own=is_own,
            hints=hints,
            fenced=_fenced,
        )


def code_in(reply: str, target_name: str) -> str:
    """The last block that declares the target; a plan before it may quote other code."""
    blocks = [match[3] for match in _FENCED.finditer(reply) if match[2].lower() in _LANGUAGES]
    declares = re.compile(
        rf"\b(method|lemma|function|predicate)\b[^(\n]*(?<![\w']){re.escape(target_name)}(?![\w'])"
        r"|\bconstructor\b"
    )
    preferred = [block for block in blocks if declares.search(block)] or blocks or [reply]
    return preferred[-1].strip("\r\n")


def _fenced(code: str, language: str = "dafny") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"
