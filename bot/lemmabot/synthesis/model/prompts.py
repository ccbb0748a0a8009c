"""Put a prompt together from templates/synthesis/, and take the Dafny out of a reply.

The rules and the context stay the same for all of a target's attempts, so the vendor caches them.
The strategy, the last candidate and its errors come after.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum

from lemmabot.dafny.run.dialect import Dialect
from lemmabot.gate import Helper, needs_repair
from lemmabot.resources import render
from lemmabot.synthesis.feedback import Miss, explain
from lemmabot.synthesis.helpers import declared_by
from lemmabot.synthesis.model.context import PromptContext
from lemmabot.synthesis.model.examples import examples_for, hints_for
from lemmabot.synthesis.target import Target
from lemmabot.workbench.show import as_seen_by_proofs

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

    target: Target
    dialect: Dialect
    shown: PromptContext

    def system_text(self) -> str:
        return render("synthesis/system.md.j2", dialect=self.dialect)

    def context_text(self) -> str:
        failure = None if self.target.is_repair else self.target.failure
        declaration = self.target.declaration
        return render(
            "synthesis/context.md.j2",
            **asdict(self.shown),
            name=self.target.name,
            is_repair=self.target.is_repair,
            lacks_a_value=bool(declaration.by_method) and not needs_repair(declaration),
            goals=explain(failure).complaints if failure else (),
            advice=self.target.request.advice.strip(),
            fenced=_fenced,
        )

    def attempt_text(
        self, strategy: Strategy, miss: Miss | None, helpers: Sequence[Helper], *, is_own: bool
    ) -> str:
        """Write the part that changes. `is_own` says that `miss` is an answer from this rung."""
        wants_examples = strategy is Strategy.EXAMPLE_LED
        declared = filter(None, (declared_by(helper.text) for helper in helpers))
        return render(
            "synthesis/attempt.md.j2",
            strategy=strategy.value,
            examples=examples_for(self.target.declaration) if wants_examples else (),
            weak_body=self.target.weak_body,
            helpers="\n\n".join(map(as_seen_by_proofs, declared)),
            feedback=self.feedback_text(miss, is_own=is_own),
            fenced=_fenced,
        )

    def feedback_text(self, miss: Miss | None, *, is_own: bool) -> str:
        """Say what went wrong with an attempt, and give hints for that."""
        failure = None if miss else self.target.failure
        subject = explain(failure) if failure else miss
        hints = []
        if subject and not subject.refused:
            blamed = (text for each in subject.complaints for text in (each.clause, *each.parts))
            code = "\n".join([self.target.declaration.kind, subject.code, *blamed])
            messages = [complaint.message for complaint in subject.complaints]
            hints = hints_for(messages, code, self.shown.features)
        shown = miss if miss and miss.code else None
        return render(
            "synthesis/feedback.md.j2", miss=shown, is_own=is_own, hints=hints, fenced=_fenced
        ).strip()


def code_in(reply: str, target_name: str) -> str:
    """Return the last code block that declares the target. Earlier ones may be part of a plan."""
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
