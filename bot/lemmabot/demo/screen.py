"""Show in a terminal what a person would see on the pull request's page."""

import html
import io
import re
import sys
import time
from collections.abc import Callable
from functools import partial

from rich.console import Console, Group, RenderableType
from rich.markdown import Markdown
from rich.panel import Panel
from rich.text import Text
from rich.theme import Theme

from lemmabot.demo.github.people import PullRequest
from lemmabot.demo.github.records import CheckRun

MAX_WIDTH = 104
POLL_SECONDS = 0.2

_MARKS = {"success": ("✓", "green"), "neutral": ("○", "dim"), "action_required": ("!", "yellow")}
_WIDTH_FOR_TIMES = 90
_TIME_AND_COST = re.compile(r" +\d+\.\d s  \$[\d.]+$", re.MULTILINE)
_THEME = Theme({"markdown.code": "cyan", "markdown.h3": "bold", "markdown.h4": "bold underline"})
_DIFF_STYLES = {"+": "green", "-": "red"}


class Screen:
    def __init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # not every terminal can show ✓
        self._console = Console(theme=_THEME, highlight=False)
        room = self._console.width if self._console.is_terminal else MAX_WIDTH
        self._console.width = min(room, MAX_WIDTH)
        self._started = time.monotonic()
        self._scenes = 0
        self._shown: set[CheckRun] = set()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def scene(self, title: str) -> None:
        self._scenes += 1
        self._console.line()
        self._console.rule(Text(f"{self._scenes}. {title}", "bold"), align="left", style="dim")

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(text, style))

    def wait_for(self, label: str, work: Callable[[], object]) -> None:
        with self._console.status(Text(label, "dim")):
            work()

    def watch(self, pull: PullRequest, is_settled: Callable[[], bool]) -> None:
        """Print each check as it concludes, until the service has nothing more to do."""
        self.wait_for("lemmabot is working", partial(self._follow_checks, pull, is_settled))

    def _follow_checks(self, pull: PullRequest, is_settled: Callable[[], bool]) -> None:
        while True:
            settled = is_settled()
            for check in pull.checks:
                if check.conclusion and check not in self._shown:
                    self._shown.add(check)
                    self._console.print(self._check_line(check))
            if settled:
                return
            time.sleep(POLL_SECONDS)

    def _check_line(self, check: CheckRun) -> Text:
        mark, style = _MARKS.get(check.conclusion or "", ("✗", "red"))
        return Text.assemble(
            (f"{self.seconds:4.0f} s  ", "dim"),
            (f"{mark} {check.name}", f"bold {style}"),
            f"  {check.title}",
        )

    def comment(self, title: str, markdown: str) -> None:
        if self._console.width < _WIDTH_FOR_TIMES:
            markdown = _TIME_AND_COST.sub("", markdown)  # the totals follow; rows would wrap
        body = Markdown(without_html(markdown), code_theme="ansi_dark")
        self._panel(title, body)

    def diff(self, title: str, diff: str) -> None:
        lines = []
        for line in diff.splitlines():
            if line.startswith("+++ "):
                lines.append(Text(line.removeprefix("+++ b/"), "bold"))
            elif line.startswith("@@"):
                lines.append(Text("  …", "dim"))
            elif not line.startswith(("diff ", "index ", "--- ")):
                lines.append(Text(line, _DIFF_STYLES.get(line[:1], "dim")))
        self._panel(title, Group(*lines))

    def _panel(self, title: str, body: RenderableType) -> None:
        self._console.line()
        heading = Text(title, "bold not dim")
        self._console.print(Panel(body, title=heading, title_align="left", border_style="dim"))


def without_html(markdown: str) -> str:
    """A comment as it first looks on GitHub, with its details folded, in plain Markdown."""
    folded = re.sub(
        r"<details><summary>(.*?)</summary>.*?</details>",
        lambda details: f"▸ {html.unescape(details[1])}",
        markdown,
        flags=re.DOTALL,
    )
    unlinked = re.sub(r"\[([^\[\]\n]+)\]\(http[^)]*\)", r"\1", folded)
    return re.sub(r"<br>\n?", "  \n", re.sub(r"<!--.*?-->\n?|</?sub>", "", unlinked))
