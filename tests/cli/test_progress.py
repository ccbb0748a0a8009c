import sys
from contextlib import contextmanager

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.cli import progress as shown
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.file import SourceFile
from lemmabot.progress import Progress
from tests.support.dafny import INSTALLATIONS
from tests.support.processes import eventually


def while_verifying(monkeypatch, capsys):
    monkeypatch.setattr(shown, "RUNS", Progress())
    monkeypatch.setattr(shown, "SECONDS_BETWEEN_LINES", 0.01)
    printed = []

    def is_shown():
        printed.append(capsys.readouterr())
        return "Verifying Fee in a.dfy" in printed[-1].err

    with shown.progress("Checking"), shown.RUNS.step() as start:
        start("Verifying Fee in a.dfy")
        eventually(is_shown)
    assert not any(each.out for each in printed)
    return "".join(each.err for each in printed)


def test_a_log_gets_plain_lines(monkeypatch, capsys):
    text = while_verifying(monkeypatch, capsys)

    assert "lemmabot: Verifying Fee in a.dfy (0 of 1 runs of Dafny done" in text
    assert "\x1b" not in text


def test_a_terminal_gets_a_bar(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")

    assert "━" in while_verifying(monkeypatch, capsys)


@pytest.mark.slow
def test_a_check_of_many_files_starts_by_counting_them(run):
    files = {f"{name}.dfy": f"module {name} {{}}" for name in "ABCDE"}
    assert "lemmabot: Verifying 5 files\n" in run("check", files=files | {"dfyconfig.toml": ""})[1]


@pytest.mark.dafny4
async def test_a_run_names_whole_declarations_and_a_search_none(monkeypatch):
    said = []

    @contextmanager
    def step():
        yield said.append

    verifier = Verifier(INSTALLATIONS, MemoryCache())
    monkeypatch.setattr(verifier.progress, "step", step)
    program = Program.of(SourceFile.from_text("a.dfy", "lemma isEven() {} lemma isOdd() {}"))

    await verifier.run(program, only=program.declarations)
    await verifier.search(program, program.declarations, resource_limit=100_000)

    assert said == ["Verifying isEven and 1 more in a.dfy", "Trying extra proofs in a scratch copy"]
