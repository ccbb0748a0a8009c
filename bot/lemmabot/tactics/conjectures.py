"""Put conjectured lemmas beside the target, so that the rules find them like any other."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from lemmabot.analysis.contracts import Contract
from lemmabot.cancellation import checkpoint
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax.nodes import Name
from lemmabot.dafny.syntax.scopes import fresh_name
from lemmabot.decision import Decision
from lemmabot.evaluate.traces import Trial, try_own_body
from lemmabot.tactics.candidate import INDENT, Helper, Line, braced
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import written
from lemmabot.tactics.hints.matching import match
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic.terms import conjoin
from lemmabot.tactics.rules.laws import law_calls, laws
from lemmabot.tactics.rules.new_lemmas import new_lemmas
from lemmabot.tactics.rules.statement import Statement
from lemmabot.tactics.strategies import FOR_A_HELPER, WITH_HELPERS, for_a_law, with_laws

_MOST, _MOST_TRIED, _MOST_LAWS_TRIED = 10, 20, 120
_STEPS = 10_000


class Conjectures:
    def __init__(
        self, words: Vocabulary, statements: Sequence[Statement], *, are_laws: bool = False
    ) -> None:
        """Declare the lemmas. Each may call only those before it."""
        target, end = words.target, words.target.span.end
        taken, named = {each.name for each in words.program.declarations}, dict[str, Statement]()
        for statement in statements:
            named[fresh_name(statement.name, taken | {*named})] = statement
        self._headers = {name: _header(words, name, each) for name, each in named.items()}
        text = "".join(f"\n{header}\n{{}}\n" for header in self._headers.values())
        self._program = words.program.with_source(target.source.replace(Span(end, end), text))
        self._named, self._are_laws, self._helpers = named, are_laws, dict[str, Helper]()
        self._scope = target.qualified_name.removesuffix(target.name)
        self.start = Case.of(Vocabulary(self._program, self._program.find(target.qualified_name)))
        """The target's case at the start of its body, with the new lemmas in sight."""
        self.strategies = with_laws(law_calls(named)) if are_laws else WITH_HELPERS

    @classmethod
    def about(cls, cases: Sequence[Case]) -> "Conjectures | None":
        """Return the lemmas that the cases suggest, unless a small input refutes them."""
        if (every := cls._stated(cases, new_lemmas, _MOST_TRIED)) is None:
            return None
        kept = (
            s for name, s in every._named.items() if every._trial(name).holds is not Decision.NO
        )
        new = [each for each in kept if not _is_the_target(cases[0].words, each)][:_MOST]
        if len(new) == len(every._named):
            return every
        return cls(cases[0].words, new) if new else None

    @classmethod
    def of_laws(cls, cases: Sequence[Case]) -> "Conjectures | None":
        """Return the first law of each name that small inputs bear out."""
        if (every := cls._stated(cases, laws, _MOST_LAWS_TRIED)) is None:
            return None
        kept: dict[str, Statement] = {}
        for name, each in every._named.items():
            checkpoint()
            if each.name not in kept and every._trial(name).is_borne_out:
                kept[each.name] = each
        new = [each for each in kept.values() if not _is_the_target(cases[0].words, each)]
        return cls(cases[0].words, new[:_MOST], are_laws=True) if new else None

    @classmethod
    def _stated(
        cls, cases: Sequence[Case], source: Callable[[Case], Iterable[Statement]], most: int
    ) -> "Conjectures | None":
        """Declare what a source states of the cases, true or not."""
        found = [each for case in cases for each in source(case) if is_speakable(each.ensures)]
        found = [each for at, each in enumerate(found) if each not in found[:at]][:most]
        return cls(cases[0].words, found) if found else None

    def _trial(self, name: str) -> Trial:
        """Try it on small inputs. One that cannot even be read is false."""
        lemma = self._program.get(self._scope + name)
        return try_own_body(Contract(self._program, lemma), _STEPS) if lemma else Trial(Decision.NO)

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
            earlier = {each: self._named[each] for each in names[: names.index(name)]}
            strategy = for_a_law(law_calls(earlier)) if self._are_laws else FOR_A_HELPER
            steps = strategy.proof(Case.of(Vocabulary(self._program, lemma)))
            self._helpers[name] = Helper(name, self._headers[name], ())
            steps = [
                replace(line, helper=None) if line.helper and line.helper.name == name else line
                for line in self._linked(steps, [*earlier, name])
            ]
            self._helpers[name] = Helper(name, self._headers[name], braced(steps))
        return self._helpers[name]


def _is_the_target(words: Vocabulary, statement: Statement) -> bool:
    """Return whether it only says again what the lemma to be proved says."""
    requires, ensures = (words.clauses(words.itself, each) for each in ("requires", "ensures"))
    if words.target.kind is not DeclarationKind.LEMMA or len(requires) > len(statement.requires):
        return False
    renaming = match(statement.ensures, conjoin(ensures), statement.parameters.keys(), {})
    return renaming is not None and all(isinstance(each, Name) for each in renaming.values())


def _header(words: Vocabulary, name: str, statement: Statement) -> str:
    generics = statement.about.declaration.type_parameters
    parameters = ", ".join(f"{each}: {text}" for each, text in statement.parameters.items())
    return f"\n{INDENT}".join(
        [
            words.as_sibling(f"lemma {name}{generics}({parameters})"),
            *(f"requires {written(each)}" for each in statement.requires),
            f"ensures {written(statement.ensures)}",
        ]
    )
