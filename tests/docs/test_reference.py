"""The reference pages agree with the commands, the settings, the JSON and the messages."""

import re
from pathlib import Path

import pytest
import typer
import yaml
from pydantic import BaseModel

from lemmabot.cli import _COMMANDS, _application
from lemmabot.config import BudgetSettings, Config
from lemmabot.dafny.project.options import is_allowed
from lemmabot.findings import Claim, ClaimStatus, Finding, Kind, Operation, TargetStatus, Weight
from lemmabot.report import Report
from lemmabot.report.data import as_data
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]
COMMANDS = typer.main.get_command(_application(_COMMANDS)).commands


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def first_cells(text, heading):
    """Return the code in the first column of the table with that heading."""
    rows = text.partition(f"\n| {heading} |")[2].partition("\n\n")[0].splitlines()[2:]
    return [code for row in rows for code in re.findall("`(.+?)`", row.split("|")[1])]


def flags_of(name):
    shown = (each for each in COMMANDS[name].params if not getattr(each, "hidden", False))
    spellings = (each.secondary_opts or each.opts for each in shown)
    return {flag for flags in spellings for flag in flags if flag.startswith("--")}


def test_the_commands_and_their_flags_are_those_of_help():
    text, of_the_service = page("command-line"), {"setup", "serve", "worker", "doctor"}

    assert {cell.split()[0] for cell in first_cells(text, "Command")} == set(COMMANDS)
    flags = {flag for name in COMMANDS.keys() - of_the_service for flag in flags_of(name)}
    assert {cell.split()[0] for cell in first_cells(text, "Flag")} == flags
    operating = page("deploying")
    assert [f for name in of_the_service for f in flags_of(name) if f not in operating] == []


def keys_of(section, prefix=""):
    for name, value in section:
        if isinstance(value, BaseModel) and not isinstance(section, BudgetSettings):
            yield from keys_of(value, f"{prefix}{name}.")
        else:
            yield prefix + name


def test_the_settings_are_those_that_are_read():
    assert set(first_cells(page("configuration"), "Key")) == set(keys_of(Config()))
    assert all(map(is_allowed, first_cells(page("configuration"), "Option")))


def test_every_environment_variable_is_named():
    source = "".join(path.read_text() for path in ROOT.glob("bot/lemmabot/cli/**/*.py"))
    manual = "".join(path.read_text(encoding="utf-8") for path in PAGES)

    read = set(re.findall(r'"((?:LEMMABOT|ANTHROPIC)_[A-Z_]*[A-Z])"', source))
    assert read
    assert {name for name in read if name not in manual} == set()


def test_every_field_and_kind_of_the_json_is_listed():
    finding = Finding("1", Kind.ERROR, Weight.BLOCKS, "M", "a.dfy", 1, "Wrong.")
    operation = Operation("2", "M", "a.dfy", 1, TargetStatus.PENDING)
    claim = Claim("3", "M", "a.dfy", 1, "It works.", ClaimStatus.UNCHECKED)
    data = as_data(
        Report(ProofsResult((finding,)), SynthesisResult((operation,)), ClaimsResult((claim,)))
    )

    fields = {*data, *data["findings"][0], *data["targets"][0], *data["claims"][0], *Kind}
    listed = set(
        re.findall(r'[`"]([\w-]+)(?:\[\])?[`"]', page("command-line").partition("## JSON")[2])
    )
    assert fields - listed == set()


def test_the_inputs_and_outputs_of_the_action_are_listed():
    action = yaml.safe_load((ROOT / "action.yml").read_text())

    assert first_cells(page("action"), "Input") == list(action["inputs"])
    assert first_cells(page("action"), "Output") == list(action["outputs"])


def test_each_message_in_troubleshooting_is_one_that_lemmabot_gives():
    source = "".join(path.read_text() for path in ROOT.glob("bot/lemmabot/**/*.py"))

    quoted = re.findall(r'^\| "(.+?)" \|', page("troubleshooting"), re.MULTILINE)
    assert quoted
    assert [message for message in quoted if message not in source] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
