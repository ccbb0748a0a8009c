"""The MCP server's tools. A method's docstring is what the agent reads about that tool.

None writes to the project, accepts a finding or calls a model.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lemmabot import pipeline
from lemmabot.agents.results import Calls, Disputes, Proof, Verdict
from lemmabot.config import Config, load_config
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.git.local import tree_at, work_tree_scope
from lemmabot.results import ClaimsRequest, SynthesisRequest
from lemmabot.tree import FileSelection, Tree, is_dafny
from lemmabot.workbench import counterexample, lemmas, show, verify
from lemmabot.workbench.locate import Programs, find_declaration

Name = Annotated[str, Field(description="A declaration, qualified as far as needed: Module.Name")]
Where = Annotated[str, Field(description="A file or folder of the project, to narrow the search")]


@dataclass(frozen=True)
class _Subject:
    engine: pipeline.Engine
    tree: Tree
    program: Program
    declaration: Declaration


@dataclass
class Tools:
    root: Path
    engine_for: Callable[[Config], pipeline.Engine]
    first_commit: str | None
    """HEAD when the server started, so that a commit by the agent hides nothing."""
    programs: Programs = field(default_factory=Programs)

    async def check(
        self,
        targets: Annotated[
            tuple[str, ...], Field(description="Judge only these. Each must be proved now")
        ] = (),
        base: Annotated[
            str, Field(description="A git revision. By default, HEAD when the session began")
        ] = "",
        path: Annotated[str, Field(description="The file or folder that has the targets")] = "",
    ) -> Verdict:
        """Judge your change: is it proved, with no weaker contract and nothing newly assumed?

        Call it before you finish. Name in `targets` what you were asked to prove: without that,
        what already failed on the base does not count.
        """
        if reference := base or self.first_commit:
            scope = await work_tree_scope(self.root, reference)
        else:
            scope = await self._files("")
        if targets and path:
            wanted = (await self._files(path)).paths
            scope = replace(scope, unasked=frozenset(scope.head.paths).difference(wanted))
        scope = replace(scope, targets=targets)
        engine = self.engine_for(load_config(scope.base or scope.head))
        return Verdict.of(await pipeline.check_proofs(engine, scope))

    async def verify(
        self,
        name: Name,
        body: Annotated[
            str | None, Field(description="A body to try in place of the written one: { ... }")
        ] = None,
        path: Where = "",
    ) -> verify.Attempt:
        """Run Dafny on one declaration: its errors, each failing conjunct, and the solver's cost.

        A `body` is tried, and not written. What it calls is taken on trust here; `check` is not.
        """
        it = await self._callable(name, path)
        return await verify.verify(it.engine.verifier, it.program, it.declaration, body)

    async def show(self, name: Name, path: Where = "") -> show.Shown:
        """Read a declaration with the definitions and contracts that it rests on, in any file."""
        it = await self._subject(name, path)
        return await asyncio.to_thread(show.show, it.program, it.declaration)

    async def find_lemmas(
        self,
        name: Annotated[str, Field(description="The declaration that you are proving")],
        goal: Annotated[
            str, Field(description="A Dafny expression. By default, its postconditions and asserts")
        ] = "",
        path: Where = "",
    ) -> Calls:
        """Find lemmas whose conclusion fits a goal, as calls with their arguments, best first.

        It searches all that the declaration can see, and Dafny's standard library.
        """
        it = await self._callable(name, path)
        return Calls(await lemmas.find_lemmas(it.engine.verifier, it.program, it.declaration, goal))

    async def counterexample(self, name: Name, path: Where = "") -> counterexample.Refutation:
        """Look for an input that Dafny proves to break a lemma, or a body's postcondition."""
        it = await self._callable(name, path)
        return await counterexample.counterexample(it.engine.verifier, it.program, it.declaration)

    async def prove(self, name: Name, path: Where = "") -> Proof:
        """Let the tactics write a missing body or mend a failing proof, as a diff to apply.

        The search takes up to 70 seconds. The gate then verifies all that the proof rests on,
        which takes minutes if those proofs are slow. `verify` with a `body` skips that.
        """
        it = await self._callable(name, path)
        tree = it.tree.with_files({path: source.raw for path, source in it.program.files.items()})
        scope = FileSelection(tree, (it.declaration.file,))
        request = SynthesisRequest(names=(it.declaration.qualified_name,))
        return Proof.of(await pipeline.synthesize(it.engine, scope, request), tree)

    async def claims(self, path: Where = "") -> Disputes:
        """Probe the contracts that have an English requirement: is one vacuous, or too weak?"""
        scope = await self._files(path)
        engine = self.engine_for(load_config(scope.head))
        return Disputes.of(await pipeline.check_claims(engine, scope, ClaimsRequest()))

    async def _subject(self, name: str, path: str) -> _Subject:
        scope = await self._files(path)
        config = load_config(scope.head)

        def read() -> tuple[Program, Declaration]:
            found = find_declaration(scope.head, config, name, scope.dafny_paths)
            return load_program(scope.head, config, found.file), found

        program, found = await asyncio.to_thread(read)
        program = self.programs.reusing(program)
        declaration = await asyncio.to_thread(program.find, found.qualified_name)
        return _Subject(self.engine_for(config), scope.head, program, declaration)

    async def _callable(self, name: str, path: str) -> _Subject:
        it = await self._subject(name, path)
        if not it.declaration.kind.is_callable:
            kind = it.declaration.kind
            raise LemmabotError(f"{name} is a {kind}. Name a method, lemma or function.")
        return it

    async def _files(self, path: str) -> FileSelection:
        """Return the project's files at a path. They are listed anew for each call."""
        place, tree = (self.root / path).resolve(), await tree_at(self.root)
        if not place.is_relative_to(self.root):
            raise LemmabotError(f"{path} is outside the project, {self.root}. Name a path in it.")
        name = place.relative_to(self.root).as_posix()
        inside = (p for p in tree.paths if name == "." or p.startswith(f"{name}/"))
        paths = (name,) if place.is_file() else tuple(inside)
        if not any(map(is_dafny, paths)):
            raise LemmabotError(f"There is no .dfy file at {place}. Name one, or a folder of them.")
        return FileSelection(tree, paths)
