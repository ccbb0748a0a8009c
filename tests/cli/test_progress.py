import sys

from lemmabot.cli import progress as shown
from lemmabot.progress import Progress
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
