"""Put conjectured lemmas beside the target, so that the rules find them like any other."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax.scopes import fresh_name
from lemmabot.decision import Decision
from lemmabot.evaluate.traces import try_own_body
from lemmabot.tactics.candidate import INDENT, Helper, Line, braced
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import written
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.rules.new_lemmas import Statement, new_lemmas
from lemmabot.tactics.strategies import FOR_A_HELPER

_MOST = 10
_STEPS = 10_000


class Conjectures:
    def __init__(self, words: Vocabulary, headers: dict[str, str]) -> None:
        """Declare the lemmas that `headers` has by name. Each may call only those before it."""
        target, end = words.target, words.target.span.end
        text = "".join(f"\n{header}\n{{}}\n" for header in headers.values())
        self._program = words.program.with_source(target.source.replace(Span(end, end), text))
        self._headers, self._helpers = headers, dict[str, Helper]()
        self._scope = target.qualified_name.removesuffix(target.name)
        self.start = Case.of(Vocabulary(self._program, self._program.find(target.qualified_name)))
        """The target's case at the start of its body, with the new lemmas in sight."""

    @classmethod
    def about(cls, cases: Sequence[Case]) -> "Conjectures | None":
        """Return None if nothing comes to mind."""
        found = [each for case in cases for each in new_lemmas(case) if is_speakable(each.ensures)]
        if not found:
            return None
        words, headers = cases[0].words, dict[str, str]()
        taken = {each.name for each in words.program.declarations}
        for statement in [each for at, each in enumerate(found) if each not in found[:at]][:_MOST]:
            stem = statement.about.declaration.name
            name = fresh_name(stem[0].upper() + stem[1:] + statement.suffix, taken | {*headers})
            headers[name] = _header(words, name, statement)
        every = cls(words, headers)
        plausible = {name: text for name, text in headers.items() if not every._is_refuted(name)}
        return every if plausible == headers else cls(words, plausible) if plausible else None

    def _is_refuted(self, name: str) -> bool:
        """Return whether it is false on a small input, or cannot even be read."""
        lemma = self._program.get(self._scope + name)
        return (
            not lemma or try_own_body(Contract(self._program, lemma), _STEPS).holds is Decision.NO
        )

    def attached(self, lines: Sequence[Line]) -> list[Line]:
        """Return a proof with the new lemmas that it calls; nothing if it calls none."""
        found = list(self._linked(lines, list(self._headers)))
        return found if any(line.helper for line in found) else []

    def _linked(self, lines: Sequence[Line], allowed: Sequence[str]) -> Iterable[Line]:
        for line in lines:
            called = [name for name in re.findall(r"[\w'?]+", line.text) if name in self._headers]
            if not called:
                yield line
            elif called[0] in allowed:
                yield replace(line, helper=self._helper(called[0]))

    def _helper(self, name: str) -> Helper:
        if name not in self._helpers:
            names, lemma = list(self._headers), self._program.find(self._scope + name)
            steps = FOR_A_HELPER.proof(Case.of(Vocabulary(self._program, lemma)))
            self._helpers[name] = Helper(name, self._headers[name], ())
            steps = [
                replace(line, helper=None) if line.helper and line.helper.name == name else line
                for line in self._linked(steps, names[: names.index(name) + 1])
            ]
            self._helpers[name] = Helper(name, self._headers[name], braced(steps))
        return self._helpers[name]


def _header(words: Vocabulary, name: str, statement: Statement) -> str:
    static = "static " if "static" in words.target.modifiers else ""
    parameters = ", ".join(f"{each}: {text}" for each, text in statement.parameters.items())
    return f"\n{INDENT}".join(
        [
            f"{static}lemma {name}{statement.about.declaration.type_parameters}({parameters})",
            *(f"requires {written(each)}" for each in statement.requires),
            f"ensures {written(statement.ensures)}",
        ]
    )
