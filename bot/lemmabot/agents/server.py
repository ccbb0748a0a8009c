"""Serve the tools over MCP, with progress, errors that an agent can read, and cancellation."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from lemmabot import __version__
from lemmabot.agents.tools import Tools
from lemmabot.cancellation import ending_its_threads
from lemmabot.progress import Progress

_INSTRUCTIONS = (
    "Tools for proving Dafny. Read with `show`, and try `prove` first. Then use `find_lemmas`, and "
    "`verify` with a body. If a lemma resists, ask for a `counterexample`. Finish with `check`, "
    "naming your targets. Never add an `assume` or weaken a contract to pass: ask your user."
)
_SECONDS_BETWEEN_REPORTS = 1.0

Tool = Callable[..., Awaitable[Any]]


def build_server(tools: Tools, runs: Progress, explain: Callable[[Exception], str]) -> MCPServer:
    """Return the server. `runs` counts Dafny's runs, and `explain` gives an error's message."""
    server = MCPServer(
        "lemmabot", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    offered: list[Tool] = [tools.check, tools.verify, tools.show, tools.find_lemmas]
    offered += [tools.counterexample, tools.prove, tools.claims]
    for tool in offered:
        served = _served(tool, runs, explain)
        server.add_tool(served, description=inspect.getdoc(tool), annotations=hints)
    return server


def _served(tool: Tool, runs: Progress, explain: Callable[[Exception], str]) -> Tool:
    """Return the tool with one more parameter, through which the SDK lets it report progress."""

    @wraps(tool)
    async def served(*, context: Context[Any, Any], **arguments: Any) -> Any:
        with ending_its_threads():
            work = asyncio.ensure_future(tool(**arguments))
            try:
                await _report_until_done(work, context, runs)
                return work.result()
            except Exception as error:  # the SDK would hide the message of any other kind
                raise ToolError(explain(error)) from None
            finally:
                # The SDK cancels again at every await, which would cut short the ending of Dafny.
                work.cancel()
                with anyio.CancelScope(shield=True):
                    await asyncio.wait([work])

    signature = inspect.signature(tool)
    extra = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=Context)
    parameters = [*signature.parameters.values(), extra]
    served.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    served.__annotations__ = {**tool.__annotations__, "context": Context}
    return served


async def _report_until_done(
    work: asyncio.Future[Any], context: Context[Any, Any], runs: Progress
) -> None:
    """Report progress while waiting. It is counted in seconds, since MCP needs it to grow."""
    seconds = 0.0
    while not work.done():
        await context.report_progress(seconds, message=runs.activity or "Reading the program")
        await asyncio.wait([work], timeout=_SECONDS_BETWEEN_REPORTS)
        seconds += _SECONDS_BETWEEN_REPORTS
