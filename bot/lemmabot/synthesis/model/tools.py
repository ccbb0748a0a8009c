"""The workbench's tools, as the stronger model gets them.

They show only the target's own program, and never an excluded file. None of them settles the
target: its answer still has to be submitted, and to pass the gate.
"""

import json
from dataclasses import asdict, dataclass
from inspect import cleandoc

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lemmabot.analysis.unfinished import UnfinishedReason
from lemmabot.dafny.project.program import Program, named, the_one
from lemmabot.dafny.project.scratch import add_after, edited, sibling_name
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.errors import LemmabotError
from lemmabot.gate import Answer, Limits, read_answer, splice
from lemmabot.gate.imports import has_standard_library
from lemmabot.llm import Tool, ToolCall, ToolResult
from lemmabot.synthesis.context import SynthesisContext
from lemmabot.synthesis.feedback import explain
from lemmabot.synthesis.helpers import name_of
from lemmabot.synthesis.model.context import is_excluded
from lemmabot.synthesis.target import Target
from lemmabot.workbench.counterexample import counterexample
from lemmabot.workbench.lemmas import find_lemmas
from lemmabot.workbench.show import rests_on, show

MOST_CALLS_A_TURN = 8
_HOLDER = "LemmabotHelpers"


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Show(_Arguments):
    """Read a declaration, with the definitions and contracts that it rests on."""

    name: str


class _FindLemmas(_Arguments):
    """Find lemmas whose conclusion fits a goal, each as a call with its arguments."""

    goal: str = Field("", description="A Dafny expression. By default, the target's own claims.")


class _VerifyHelper(_Arguments):
    """Have Dafny verify new lemmas or functions. If all pass they are kept, and your answer can
    use them without repeating them."""

    code: str = Field(description="Whole declarations, with their bodies.")


class _Counterexample(_Arguments):
    """Look for a small input on which a lemma is false."""

    code: str = Field("", description="A new lemma with the body `{ }`. By default, the target.")


_ARGUMENTS: dict[str, type[_Arguments]] = {
    "show": _Show,
    "find_lemmas": _FindLemmas,
    "verify_helper": _VerifyHelper,
    "counterexample": _Counterexample,
}
TOOLS = tuple(
    Tool(name, " ".join(cleandoc(kind.__doc__ or "").split()), kind.model_json_schema())
    for name, kind in _ARGUMENTS.items()
)


@dataclass(frozen=True)
class Toolbox:
    target: Target
    context: SynthesisContext

    async def results(self, calls: list[ToolCall]) -> tuple[ToolResult, ...]:
        """Run a turn's calls in order, since a helper may use the one before it."""
        refusal = f"At most {MOST_CALLS_A_TURN} calls run in one turn."
        done = [await self._result(call) for call in calls[:MOST_CALLS_A_TURN]]
        return (*done, *(ToolResult(c.id, refusal, is_error=True) for c in calls[len(done) :]))

    async def _result(self, call: ToolCall) -> ToolResult:
        try:
            found = await self._run(call)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return ToolResult(call.id, f"Bad arguments. {'; '.join(faults)}.", is_error=True)
        except LemmabotError as error:
            return ToolResult(call.id, str(error), is_error=True)
        return ToolResult(call.id, json.dumps(found, ensure_ascii=False))

    async def _run(self, call: ToolCall) -> object:
        if call.name not in _ARGUMENTS:
            raise LemmabotError(f"There is no such tool. Use one of: {', '.join(_ARGUMENTS)}.")
        if (clock := self.context.clock_for(self.target)).seconds_left() <= 0:
            raise LemmabotError(str(clock.out_of_time()))
        program = self.context.workspace.for_search(self.target.program, self.target)
        match _ARGUMENTS[call.name].model_validate(call.arguments):
            case _Show(name=name):
                return await self._show(program, name)
            case _FindLemmas(goal=goal):
                return await self._find_lemmas(program, goal)
            case _VerifyHelper(code=code):
                return await self._verify_helper(code)
            case _Counterexample(code=code):
                return await self._counterexample(program, code)
        raise AssertionError(call.name)

    async def _show(self, program: Program, name: str) -> object:
        program = await self.context.verifier.with_standard_library(program)
        private = self._private_files()
        public = tuple(each for each in program.declarations if each.file not in private)
        shown = show(program, the_one(named(public, name), name, public))
        failing = self.context.workspace.failing(program)
        return [
            asdict(each) | ({"is_proved": False} if each.name in failing else {})
            for each in (shown.declaration, *shown.rests_on)
            if each.file not in private
        ]

    async def _find_lemmas(self, program: Program, goal: str) -> object:
        verifier, own = self.context.verifier, self.target.within(program)
        may_import = has_standard_library(program)
        calls = await find_lemmas(verifier, program, own, goal, may_import=may_import)
        private, failing = self._private_files(), self.context.workspace.failing(program)
        hidden = {each.qualified_name for each in program.declarations if each.file in private}
        return [
            asdict(each) | ({"is_proved": False} if each.lemma in failing else {})
            for each in calls
            if each.lemma not in hidden
        ]

    async def _verify_helper(self, code: str) -> object:
        workspace = self.context.workspace
        holder, answer = self._read_helpers(code)
        seconds = max(self.context.clock_for(self.target).seconds_left(), 1)
        trial = await workspace.judge(holder, answer, Limits(holder.resource_limit, seconds))
        if not trial.is_proof:
            miss = explain(trial.admission, trial.helpers.values(), code)
            faults = [{"error": each.summary, "within": each.parts} for each in miss.complaints]
            return {"kept": [], "errors": faults}
        if names := trial.admission.waits_for:
            advice = "Dafny accepts it, but it rests on what is not proved. Put it in your answer."
            return {"kept": [], "errors": [advice], "not_proved": names}
        return {"kept": list(workspace.keep_helpers(holder, answer).values())}

    async def _counterexample(self, program: Program, code: str) -> object:
        subject = self.target.within(program)
        if code.strip():
            program, added = _with_helpers(*self._read_helpers(code))
            lemmas = [each for each in added if each.kind is DeclarationKind.LEMMA]
            if len(lemmas) != 1:
                raise LemmabotError("Give exactly one new lemma.")
            subject = lemmas[0]
        return asdict(await counterexample(self.context.verifier, program, subject))

    def _read_helpers(self, code: str) -> tuple[Target, Answer]:
        """Read the code as the helpers of an empty lemma beside the target, by the gate's rules."""
        own = self.target.declaration
        header = f"{'static ' if own.owner else ''}lemma {_HOLDER}()"
        program = edited(self.target.program, [add_after(own, f"{header} {{ }}")])
        holder = Target(program, program.find(sibling_name(own, _HOLDER)), UnfinishedReason.EMPTY)
        answer = read_answer(program, holder.declaration, f"{header} {{ }}\n{code}")
        if not isinstance(answer, Answer):
            raise LemmabotError(" ".join(refusal.message for refusal in answer))
        if not answer.helpers:
            raise LemmabotError("The code declares nothing new.")
        # A helper that nothing mentions would be left out.
        mentions = "".join(f" var {name_of(helper)} := 0;" for helper in answer.helpers)
        answer = Answer(f"{{{mentions} }}", helpers=answer.helpers)
        self._refuse_what_is_private(*_with_helpers(holder, answer))
        return holder, answer

    def _refuse_what_is_private(self, program: Program, added: list[Declaration]) -> None:
        """Raise if a helper uses an excluded definition, which Dafny's errors could quote."""
        target, private = self.target, self._private_files()
        shown = rests_on(target.program, target.declaration, through_body=target.is_repair)
        used = (d for each in added for d in rests_on(program, each, through_body=True))
        if any(each.file in private and each not in shown for each in used):
            raise LemmabotError("It uses a declaration of an excluded file. Do without that.")

    def _private_files(self) -> set[str]:
        tree, config = self.context.workspace.tree, self.context.config
        return {path for path in self.target.program.files if is_excluded(tree, config, path)}


def _with_helpers(holder: Target, answer: Answer) -> tuple[Program, list[Declaration]]:
    before = holder.program
    after = before.with_source(splice(before, holder.declaration, answer))
    callables = (each for each in after.declarations if each.kind.is_callable)
    return after, [each for each in callables if not before.get(each.qualified_name)]
