"""Answer a host's hook events: record the start, remark on edits, and check before a stop.

The hook guards against an agent that cuts corners, and never traps the person: it counts its own
blocks, and when it gives way it says what is not proved.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lemmabot.agents.feedback import listed, open_findings, what_to_do
from lemmabot.agents.protocol import Event, Reply
from lemmabot.agents.session import Session, Sessions, state_of
from lemmabot.config import CONFIG_PATH, Config, load_config
from lemmabot.dafny.project.dfyconfig import is_project_file
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.findings import Kind, Weight
from lemmabot.git.local import checkout_around
from lemmabot.report.escape import clip, single_line
from lemmabot.results import ProofsResult
from lemmabot.text import counted
from lemmabot.tree import FileSelection, Tree, is_dafny
from lemmabot.verdict import debt

MOST_BLOCKS_FOR_A_FINDING = 3
MOST_BLOCKS_IN_A_ROW = 8
"""For an agent that has a new finding each time."""
_MOST_REMARKS = 10

Check = Callable[[FileSelection, Config], Awaitable[ProofsResult]]


@dataclass(frozen=True)
class Hook:
    sessions: Sessions
    check: Check
    seconds: float
    """The longest that the check may take."""

    async def answer(self, event: Event, root: Path) -> Reply:
        """Answer one event. `root` is used only to start a session, which then records it."""
        session = await self.sessions.find(event.session_id)
        if event.name == "SessionStart" and not session:
            await self.sessions.start(event.session_id, root, is_resumed=event.is_resumed)
        elif event.name == "PostToolUse" and event.edited_file and is_dafny(event.edited_file.name):
            session = session or await self.sessions.start_late(event.session_id, root)
            return await self._after_edit(session, event.edited_file)
        elif event.name == "Stop":
            session = session or await self.sessions.start_late(event.session_id, root)
            return await self._before_stop(session)
        return Reply()

    async def _after_edit(self, session: Session, file: Path) -> Reply:
        from lemmabot.agents.edit_remarks import remarks_on  # a stop need not load the parser

        if not file.is_relative_to(session.root):
            return Reply()
        path = file.relative_to(session.root).as_posix()
        if checkout_around(file.parent) == checkout_around(Path(session.root)):
            await self.sessions.watch(session, path)
        versions = await self.sessions.original(session, path), Tree(Path(session.root)).read(path)
        remarks = remarks_on(*(SourceFile(path, raw or b"") for raw in versions))
        fresh: list[tuple[int, str]] = []
        for line, text in remarks:
            if len(fresh) < _MOST_REMARKS and await self.sessions.is_news(session, path + text):
                fresh.append((line, text))
        if not fresh:
            return Reply()
        lines = (clip(single_line(f"- {path}:{line}: {text}"), 600) for line, text in fresh)
        closing = "You cannot stop with a new assumption, or a guarantee that may be weaker."
        return Reply("\n".join(["lemmabot, from the text of this edit:", *lines, closing]))

    async def _before_stop(self, session: Session) -> Reply:
        change = await self.sessions.change(session)
        assert change.base is not None
        state = state_of(change)
        if not _bears_on_dafny(change, change.base):
            if session.blocks:  # the agent has undone it all
                await self.sessions.save(replace(session, blocks={}, blocks_in_a_row=0))
            return Reply()
        if state == session.settled:
            return Reply(to_person=session.warning)
        try:
            async with asyncio.timeout(self.seconds):
                result = await self.check(change, load_config(change.base))
        except TimeoutError:
            # It is settled, so that the person does not wait as long again after every message.
            reply = Reply(to_person=out_of_time(self.seconds))
            session.settled, session.warning = state, reply.to_person
        else:
            reply = _decide(session, result, change)
            if not reply.to_agent and not result.breakdowns:
                is_red = bool(open_findings(result.findings))
                session.settled, session.warning = state, reply.to_person if is_red else ""
        await self.sessions.save(session)
        return reply


def out_of_time(seconds: float) -> str:
    return could_not_run(f"It took more than {counted(round(seconds), 'second')}.")


def could_not_run(cause: str) -> str:
    return (
        f"lemmabot could not check this session's Dafny: {clip(single_line(cause), 2000)} "
        "Take nothing as proved until `lemmabot check` passes."
    )


def _bears_on_dafny(change: FileSelection, base: Tree) -> bool:
    """Return whether the change is to more than other tools' TOML files."""
    return any(
        not path.endswith(".toml")
        or path == CONFIG_PATH
        or any(is_project_file(tree, path) for tree in (base, change.head))
        for path in change.paths
    )


def _decide(session: Session, result: ProofsResult, change: FileSelection) -> Reply:
    """Block or give way, and keep the session's counts."""
    wrong = open_findings(result.findings)
    old = (finding for finding in debt(result.findings) if finding.file in change.paths)
    left = [finding for finding in old if finding.weight is Weight.BLOCKS]
    if _may_block(session, [f.id for f in wrong], MOST_BLOCKS_FOR_A_FINDING):
        return Reply(f"lemmabot: this session's Dafny does not pass yet.\n{what_to_do(wrong)}")
    unreadable = _unreadable(change) if result.breakdowns else []
    if _may_block(session, unreadable, MOST_BLOCKS_FOR_A_FINDING):
        advice = "Mend that, or undo the edit. If it was so before, tell your user."
        return Reply(f"{could_not_run(' '.join(unreadable))}\n{advice}")
    # The hook does not know the task. Where nothing was finished, it may have been one of these.
    unfinished = [finding for finding in left if finding.kind is Kind.UNFINISHED and not wrong]
    identities = [finding.id for finding in unfinished]
    if unfinished and not _finishes_any(change) and _may_block(session, identities, 1):
        return Reply(
            f"lemmabot: the files that you edited still have unfinished declarations.\n"
            f"{listed(unfinished)}\nIf one was your task, finish it. If not, say so and stop."
        )
    session.blocks_in_a_row = 0
    if not wrong and not result.breakdowns:
        session.blocks = {f.id: session.blocks[f.id] for f in left if f.id in session.blocks}
    said = [could_not_run(" ".join(result.breakdowns))] if result.breakdowns else []
    if wrong:
        said.append(f"lemmabot let the agent stop, but its Dafny is NOT proved:\n{listed(wrong)}")
    elif left:
        said.append(f"lemmabot: not proved before this session, and still not:\n{listed(left)}")
    return Reply(to_person="\n".join(said))


def _unreadable(change: FileSelection) -> list[str]:
    """Return why the files cannot be checked. Unlike a missing Dafny, the agent can mend that."""
    from lemmabot.proofs.affected_files import select

    try:
        return select(change, load_config(change.base or change.head)).breakdowns
    except LemmabotError as error:
        return [str(error)]


def _may_block(session: Session, identities: Sequence[str], most: int) -> bool:
    """Return whether a finding has blocked fewer than `most` times. If so, count this block."""
    counts = {identity: session.blocks.get(identity, 0) for identity in identities}
    if session.blocks_in_a_row >= MOST_BLOCKS_IN_A_ROW or all(n >= most for n in counts.values()):
        return False
    session.blocks |= {identity: count + 1 for identity, count in counts.items()}
    session.blocks_in_a_row += 1
    return True


def _finishes_any(change: FileSelection) -> bool:
    """Return whether the change gives a body to a declaration that had none, or a placeholder."""
    from lemmabot.analysis.unfinished import gap_of

    def gaps(tree: Tree | None) -> dict[tuple[str, str], object]:
        sources = (SourceFile(p, (tree and tree.read(p)) or b"") for p in change.dafny_paths)
        found = (d for source in sources for d in outline(source).declarations)
        return {(d.file, d.qualified_name): gap_of(d, Config().synthesis.markers) for d in found}

    now = gaps(change.head)
    return any(gap and now.get(key, gap) != gap for key, gap in gaps(change.base).items())
