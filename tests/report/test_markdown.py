import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lemmabot.findings import Acceptance, Kind, Location, Suggestion, TargetStatus, Usage, Weight
from lemmabot.report import Report, markdown
from lemmabot.report.markdown import Page
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult
from tests.support.values import assumption, claim, dispute, finding, operation

PAGE = Page("abcdef123", "https://github.example/o/r/blob/abcdef123", "lemmabot/pr-1", True)
OUR_HTML = re.compile(r"</?(br|sub|details|summary)>")
HOSTILE = st.lists(
    st.sampled_from(
        [
            *(
                "@someone",
                "#12",
                "GH-12",
                "`",
                "```",
                "~~~",
                "|",
                "\n",
                "\r",
                "\n\n",
                " ",
                "\\",
                "x",
            ),
            *("![a](http://example.test/a.png)", "<img src=x>", "</details>", "# ", "&#64;someone"),
            *("<!-- lemmabot:v1 report 1 -->", "www.example.test", "\x1b[2J", "\udce9", "**", "$$"),
        ]
    ),
    min_size=1,
    max_size=6,
).map("".join)


def report_with(text, count=1):
    """Every field that a person, Dafny or a model can fill holds `text`."""
    said = {"name": text, "file": text}
    related = (Location(text, 1, 0, text),)
    problem = {**said, "message": text, "evidence": text, "related": related}
    findings = [
        each
        for n in range(count)
        for each in (
            finding(id=f"e{n}", line=n, **problem),
            assumption(id=f"a{n}", line=n, **problem),
            finding(id=f"n{n}", line=n, weight=Weight.NOTE, kind=Kind.COVERAGE, **problem),
            finding(id=f"d{n}", line=n, new=False, **problem),
        )
    ]
    skeleton = operation(
        status=TargetStatus.SKELETON, note=text, unmet=(text,), errors=(text,), **said
    )
    words = dict.fromkeys(["requirement", "explanation", "reading", "evidence"], text)
    words["suggestion"] = Suggestion(text, 1, 2, text)
    return Report(
        ProofsResult(tuple(findings), ("a.dfy",), 1, {text: text}, (text,), (text,), (text,)),
        SynthesisResult((skeleton, operation(note=text, **said)) * count),
        ClaimsResult((dispute(notes=(text,), **words, **said), dispute(id="c2", **said)) * count),
        (Acceptance("c2", text, text),),
        text,
    )


def every_form(report):
    wholes = (markdown.report_comment, markdown.proofs_summary, markdown.claims_summary)
    notes = tuple(f for f in report.findings if f.weight is Weight.NOTE or not f.new)
    green = replace(
        report,
        proofs=replace(report.proofs, findings=notes, breakdowns=()),
        synthesis=None,
        claims=None,
    )
    return [
        *(render(report, PAGE) for render in wholes),
        markdown.report_comment(green, PAGE),
        markdown.dispute_comment(report.all_claims[0]),
        markdown.skeleton_comment(report.operations[0], PAGE),
        markdown.body_comment(report.operations[1]),
    ]


def parsed(text):
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    return [token for block in blocks for token in (block, *(block.children or ()))]


@settings(max_examples=150)
@given(HOSTILE)
def test_other_peoples_text_stays_text(hostile):
    for text in every_form(report_with(hostile)):
        assert "<!--" not in text
        assert "\x1b" not in text
        tokens = parsed(text + "\nThe end.")
        assert tokens[-2].content == "The end.", "a fence was left open"
        for token in tokens:
            assert token.type not in ("image", "table_open")
            assert token.tag not in ("h1", "h2")
            if token.type.startswith("html"):
                assert "<" not in OUR_HTML.sub("", token.content)
            if token.type == "link_open":
                assert token.attrs["href"].startswith("https://github.example/o/r/")
            if token.type == "text":
                assert not re.search(r"@\w|#\d|GH-\d|://|www\.", token.content)


def test_a_huge_report_fits_githubs_limit_and_says_what_it_left_out():
    forms = every_form(report_with("∀" * 3000, count=130))
    assert all(len(text.encode()) <= markdown.MAX_BYTES for text in forms)
    assert re.search(r"…and \d+ more", forms[0])
    assert forms[0].endswith("</sub>\n")


def test_the_report_says_first_what_is_to_do():
    report = Report(
        ProofsResult(
            (finding(kind=Kind.UNFINISHED), assumption(id="a1", name="Lazy", line=20)),
            ("a.dfy",),
            toolchains=("Dafny 4.11.0",),
        ),
        SynthesisResult((operation(iterations=3, level="L1", usage=Usage(3, 900, 0.042)),)),
        ClaimsResult((claim(id="c0"), dispute(name="Shrinks", explanation="It says less."))),
        command="lemmabot review --base main",
    )
    text = markdown.report_comment(report, PAGE)
    in_order = [
        "3 things to do",
        "**Apply the verified body**",
        "**Strengthen `Shrinks`**",
        "disputed as weakened (a model's reading)",
        "Requirement: “It grows.”<br>It says less.",
        "`/lemmabot accept c1 <reason>`",
        "**Prove or accept the assumption in `Lazy`**",
        "`/lemmabot accept a1 <reason>`",
        "Max ....... VERIFIED (3 iterations)  L1 model    0.0 s  $0.04",
        "Dafny 4.11.0",
        "`lemmabot review --base main`",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), text, re.DOTALL), text
    assert "Finish `Max`" not in text


@pytest.mark.parametrize("code", ["{ x := 1; }\n", '  s := "```"; // <!-- @you\n'])
def test_a_suggestion_is_exactly_the_verified_text(code):
    text = markdown.body_comment(operation(suggestion=Suggestion("a.dfy", 1, 1, code)))
    assert [(t.info, t.content) for t in parsed(text) if t.type == "fence"] == [
        ("suggestion", code)
    ]


def test_a_patch_is_shown_whole_or_not_at_all():
    report = Report(synthesis=SynthesisResult((operation(),)))
    assert "```diff\n+small\n```" in markdown.report_comment(report, Page(patch="+small\n"))
    too_large = markdown.report_comment(report, Page(patch="+large\n" * 20_000))
    assert "+large" not in too_large
    assert "lemmabot synthesize --write" in too_large
