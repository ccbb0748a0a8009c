import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lemmabot.github.commands import SlashCommand, Verb, parse_commands
from lemmabot.github.comments.replies import without_running
from lemmabot.resources import render


def command(verb, *names, text=""):
    return SlashCommand(verb=verb, names=names, text=text)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/synthesize", command(Verb.SYNTHESIZE)),
        ("\ufeff/Synthesize\t\r\n", command(Verb.SYNTHESIZE)),
        ("Thanks!\r\n/synthesize\r\nSee you.", command(Verb.SYNTHESIZE)),
        ("> quoted\n\n/synthesize", command(Verb.SYNTHESIZE)),
        ("/synthesize\xa0Shop.Total, `Max'`", command(Verb.SYNTHESIZE, "Shop.Total", "Max'")),
        ("/synthesize -- use `i--`", command(Verb.SYNTHESIZE, text="use `i--`")),
        ("/synthesize A \N{EM DASH} try ∀", command(Verb.SYNTHESIZE, "A", text="try ∀")),
        ("/synthesize A -- one\ntwo", command(Verb.SYNTHESIZE, "A", text="one\ntwo")),
        ("/claimcheck A B", command(Verb.CLAIMCHECK, "A", "B")),
        ("/lemmabot claimcheck", command(Verb.CLAIMCHECK)),
        ("/lemmabot stabilize `M.Dear`", command(Verb.STABILIZE, "M.Dear")),
        ("/lemmabot apply", command(Verb.APPLY)),
        ("/lemmabot accept `AB12` on purpose", command(Verb.ACCEPT, "ab12", text="on purpose")),
        (
            "/lemmabot accept 0123456789, `ABCDEF0123`: a decade ago",
            command(Verb.ACCEPT, "0123456789", "abcdef0123", text="a decade ago"),
        ),
        ("/lemmabot accept ab12:\nas agreed", command(Verb.ACCEPT, "ab12", text="as agreed")),
        ("/lemmabot", command(Verb.HELP)),
        ("/lemmabot aply", command(Verb.UNKNOWN, "aply")),
    ],
)
def test_a_command_is_read_as_people_type_it(body, expected):
    assert parse_commands(body) == (expected,)


@pytest.mark.parametrize(
    "body",
    [
        "> /synthesize",
        "> they said\n/synthesize",
        "```\n/synthesize\n```",
        "~~~\n\n/synthesize",
        "````\n```\n/synthesize\n```\n````",
        "    /synthesize",
        "`/synthesize`",
        "a `span\n/synthesize\nof code`",
        "<!--\n\n/synthesize\n\n-->",
        "text <!--\n/synthesize\n-->",
        "<pre>\n\n/synthesize\n\n</pre>",
        "<blockquote>\n\n/synthesize\n\n</blockquote>",
        "- /synthesize",
        "try /synthesize",
        "/synthesizer",
        "/lemmabot/pr-1",
        render("github/help.md"),
    ],
)
def test_a_command_that_is_only_shown_is_not_one(body):
    assert parse_commands(body) == ()


def test_advice_can_go_on_with_a_block_of_code():
    body = "/synthesize Sum -- keep this:\n\n```dafny\ninvariant i <= n\n```\n/claimcheck"

    synthesize, claimcheck = parse_commands(body)

    assert synthesize.text == "keep this:\n\n```dafny\ninvariant i <= n\n```"
    assert claimcheck == command(Verb.CLAIMCHECK)


def test_one_comment_can_hold_several_commands_and_a_repeat_counts_once():
    body = "/lemmabot accept a1 first\n/lemmabot accept b2 second\n\n/claimcheck\n/claimcheck"

    assert parse_commands(body) == (
        command(Verb.ACCEPT, "a1", text="first"),
        command(Verb.ACCEPT, "b2", text="second"),
        command(Verb.CLAIMCHECK),
    )


PIECES = ["/synthesize", "/lemmabot", " accept", " ", "\n", "\r", "`", "<!--", ">", "--", "\0", "x"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "\udc80", "\u2028"])).map("".join))
def test_whatever_a_comment_holds_its_quotation_holds_no_command(body):
    for found in parse_commands(body):
        found.model_dump_json()
    quoted = "\n".join(f"> {line}" for line in body.replace("\r", "\n").split("\n"))
    assert parse_commands(quoted) == ()


@pytest.mark.parametrize("placeholder", ["REASON", "<reason>"])
def test_the_placeholder_of_a_printed_command_is_no_reason(placeholder):
    (pasted,) = parse_commands(f"/lemmabot accept 0123456789 {placeholder}")
    assert "give the ID from the report and why" in without_running(pasted)
