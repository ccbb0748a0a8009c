"""What a person reads first, in the terminal and on GitHub."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lemmabot.findings import (
    Acceptance,
    Breakage,
    ClaimStatus,
    Kind,
    Location,
    Suggestion,
    TargetStatus,
    Weight,
)
from lemmabot.github.checks.annotations import annotate_findings
from lemmabot.report import Report
from lemmabot.report.actions import annotations
from lemmabot.report.diffs import with_carets
from lemmabot.report.markdown import Page, claims_summary, proofs_summary, report_comment
from lemmabot.report.sarif import as_sarif
from lemmabot.report.steps import steps_of
from lemmabot.report.terminal import as_text
from lemmabot.results import (
    ClaimsResult,
    DeclarationCounts,
    ProofsResult,
    QueryCounts,
    SynthesisResult,
)
from tests.support.values import assumption, claim, dispute, finding, operation

POSTCONDITION = Location("lib.dfy", 2, 12, "this postcondition might not hold")
WEAKENED = "  method Fee(n: nat) returns (r: int)\n-   ensures r > n\n+   ensures r >= n"


def report_of(*findings, unchecked=None, **parts):
    proofs = ProofsResult(
        findings,
        ("a.dfy",),
        3,
        unchecked or {},
        toolchains=("Dafny 4.11.0",),
        commands=("dafny verify a.dfy",),
        declarations=DeclarationCounts(3),
        queries=QueryCounts(4, 9),
    )
    return Report(proofs, **{"base": "main", "command": "lemmabot review --base main"} | parts)


def both_forms(report):
    return as_text(report), report_comment(report, Page("abcdef123"))


def several(count, stem, **changes):
    return [finding(id=f"{stem}{n}", name=f"{stem}{n}", **changes) for n in range(count)]


def test_the_verdict_comes_first_and_then_what_to_do():
    error = finding(column=0, related=(POSTCONDITION,), evidence="ensures m > a")
    assert as_text(report_of(error, *several(40, "Old", new=False))) == (
        "proofs: failure (1 error)\n"
        "\n"
        "To do\n"
        "  a.dfy:3:1: Fix Max\n"
        "      Wrong.\n"
        "      lib.dfy:2:13: this postcondition might not hold\n"
        "      | ensures m > a\n"
        "\n"
        "Repeat with plain Dafny\n"
        "  dafny verify a.dfy\n"
        "\n"
        "Debt: 40 problems that the base had too. --debt lists it.\n"
        "Solver queries: 4 solved, 9 reused; Dafny 4.11.0"
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.tuples(*[st.sampled_from([0, 1, 2, 30])] * 6))
def test_a_green_report_has_at_most_ten_lines_and_names_each_kind_of_thing(counts):
    good, accepted, notes, claims, unchecked, old = counts
    report = report_of(
        *several(good, "Good", weight=Weight.NOTE, good_news=True, evidence=WEAKENED),
        *several(accepted, "Allowed", weight=Weight.NEEDS_ACCEPTING),
        *several(notes, "Noted", weight=Weight.NOTE, evidence="a\nb\nc"),
        *several(old, "Old", new=False),
        unchecked={f"skipped{n}.dfy": "excluded" for n in range(unchecked)},
        claims=ClaimsResult(tuple(claim(id=f"c{n}", name=f"Claimed{n}") for n in range(claims))),
        accepted=tuple(Acceptance(f"Allowed{n}", "alice", "Meant.") for n in range(accepted)),
    )
    for text in both_forms(report):
        assert len(text.splitlines()) <= 10, text
        stems = ("Good0", "Allowed0", "Noted0", "Claimed0", "skipped0", "--debt")
        assert [stem in text for stem in stems] == [count > 0 for count in counts]
        assert "Old0" not in text
    for summary in (proofs_summary, claims_summary):
        assert len(summary(report, Page("abcdef123")).splitlines()) <= 10


def test_what_a_green_report_leaves_out_can_be_asked_for():
    report = report_of(*several(30, "Noted", weight=Weight.NOTE), *several(30, "Old", new=False))
    assert all("--verbose" in text and "Noted29" not in text for text in both_forms(report))
    assert "Noted29" in as_text(replace(report, is_verbose=True))
    assert "a.dfy:3: Old29: Wrong." in as_text(replace(report, lists_debt=True))


def test_good_news_is_said_in_a_red_report_too():
    proved = assumption(weight=Weight.NOTE, good_news=True, name="Was", message="It is proved now.")
    for findings in ([proved], [proved, finding(id="other")]):
        for text in both_forms(report_of(*findings)):
            assert "It is proved now." in text.partition("Good news")[2]


@pytest.mark.parametrize(
    ("diff", "marked"),
    [
        (
            "- ensures r > n\n+ ensures r >= n",
            ["- ensures r > n", " " * 12 + "^", "+ ensures r >= n", " " * 12 + "^^"],
        ),
        ("- ensures a\n+ ensures a && b", ["- ensures a", "+ ensures a && b", " " * 12 + "^^^^"]),
        ("-\tf(x)\n+\tf(y)", ["-   f(x)", "      ^", "+   f(y)", "      ^"]),
        ("  same\n- ensures gone", ["  same", "- ensures gone"]),
        ("- reads this\n+ decreases n - 1", ["- reads this", "+ decreases n - 1"]),
        ("- a && b\n+ a &&\n+ b", ["- a && b", "+ a &&", "+ b"]),
    ],
)
def test_carets_stand_under_the_words_that_differ(diff, marked):
    assert with_carets(diff).splitlines() == marked


def test_a_long_line_is_cut_down_to_what_differs():
    filler = " + ".join(f"term{n}" for n in range(20))
    lines = with_carets(f"- {filler} + 1 + {filler}\n+ {filler} + 2 + {filler}").splitlines()
    assert max(map(len, lines)) < 120
    assert [lines[at][lines[at + 1].index("^")] for at in (0, 2)] == ["1", "2"]


def test_a_changed_contract_is_a_marked_diff_beside_the_command_that_accepts_it():
    report = report_of(assumption(id="k1", kind=Kind.CONTRACT_CHANGE, evidence=WEAKENED))
    for text in (*both_forms(report), annotations(report)[0]):
        assert "^^" in text
        assert "lemmabot accept k1 REASON --base main" in text
    assert "```diff" in both_forms(report)[1]


@pytest.mark.parametrize("kind", [Kind.ERROR, Kind.UNDECIDED])
def test_an_old_failure_that_the_change_touched_shows_its_errors_and_can_be_accepted(kind):
    touched = assumption(id="k1", kind=kind, evidence="a.dfy(3,1): assertion might not hold")
    report = report_of(touched)
    for text in (*both_forms(report), annotations(report)[0]):
        assert "assertion might not hold" in text
        assert "lemmabot accept k1" in text
    assert "Fix or accept the" in as_text(report)
    accepted = replace(report, accepted=(Acceptance("k1", "alice", "Known."),))
    assert as_text(accepted).startswith("proofs: success (3 declarations proved in 1 file; 1 acc")


def test_without_a_base_axioms_are_listed_and_nothing_is_to_accept():
    axioms = [assumption(id=f"a{n}", name=f"Axiom{n}", is_axiom=True) for n in range(12)]
    green = report_of(*axioms, base="").without_a_base()
    red = report_of(
        *axioms, assumption(), base="", claims=ClaimsResult((dispute(),))
    ).without_a_base()

    assert green.proofs_verdict.title.endswith("; 12 axioms trusted")
    assert (green.proofs_verdict.conclusion, red.proofs_verdict.conclusion) == (
        "success",
        "action_required",
    )
    for text in (*both_forms(green), *both_forms(red)):
        assert "Axiom11" in text
        assert "accept" not in text.lower()


@pytest.mark.parametrize(
    "report",
    [
        report_of(finding(kind=Kind.UNFINISHED), synthesis=SynthesisResult((operation(),))),
        report_of(finding(breakage=Breakage(("F",))), synthesis=SynthesisResult((operation(),))),
        report_of(finding(new=False), claims=ClaimsResult(findings=(finding(),))),
        report_of(claims=ClaimsResult((claim(status=ClaimStatus.UNCHECKED),), withheld="A fork.")),
    ],
)
def test_a_check_that_does_not_pass_always_says_what_to_do(report):
    assert "\nTo do\n" in as_text(report, "run it with --write")
    assert "\n1. **" in report_comment(report, Page())


def test_a_suggested_contract_says_which_lines_it_replaces():
    claims = ClaimsResult((dispute(suggestion=Suggestion("a.dfy", 9, 11, "lemma Grows()\n")),))
    for text in both_forms(Report(claims=claims)):
        assert "in place of lines 9 to 11 of `a.dfy`" in text


def test_a_file_that_dafny_did_not_get_through_is_not_blamed_on_the_solver():
    assert "solver with" not in as_text(report_of(finding(kind=Kind.UNDECIDED, name="")))


def test_columns_and_related_locations_reach_every_form():
    error = finding(column=4, related=(POSTCONDITION,))
    report, related = report_of(error), "lib.dfy:2:13: this postcondition might not hold"

    assert "`a.dfy:3:5`" in both_forms(report)[1]
    assert "`lib.dfy:2:13`: this postcondition" in both_forms(report)[1]
    assert annotations(report) == [
        f"::error file=a.dfy,line=3,col=5,title=error%3A Max::Wrong.%0A{related}"
    ]
    (on_the_check,) = annotate_findings([error], set())
    assert (on_the_check["start_column"], on_the_check["message"]) == (5, f"Wrong.\n\n{related}")
    (result,) = as_sarif(report)["runs"][0]["results"]
    places = [each["physicalLocation"] for each in result["locations"] + result["relatedLocations"]]
    assert [(each["artifactLocation"]["uri"], each["region"]) for each in places] == [
        ("a.dfy", {"startLine": 3, "startColumn": 5}),
        ("lib.dfy", {"startLine": 2, "startColumn": 13}),
    ]


def test_what_was_accepted_and_good_news_open_no_alert():
    findings = assumption(id="k1"), assumption(id="k2", weight=Weight.NOTE, good_news=True)
    report = report_of(*findings, accepted=(Acceptance("k1", "alice", "Meant."),))
    assert as_sarif(report)["runs"][0]["results"] == []


def test_the_probe_behind_a_note_is_shown_only_when_asked_for():
    report = report_of(finding(), finding(id="n", weight=Weight.NOTE, evidence="method One()"))
    assert "method One()" not in as_text(report)
    assert "method One()" in as_text(replace(report, is_verbose=True))


def test_a_proof_that_fails_and_was_not_mended_is_one_step():
    tried = operation(status=TargetStatus.PENDING, level=None, note="No edit helps.")

    text = as_text(report_of(finding(), synthesis=SynthesisResult((tried,))))

    assert "  a.dfy:3: Fix Max\n      Wrong.\n      No edit helps.\n" in text
    assert "Finish" not in text


@pytest.mark.parametrize("accepted", [(), (Acceptance("k1", "alice", "Later."),)])
def test_an_assumption_whose_warning_fails_is_one_step_that_asks_for_the_mark(accepted):
    warning = finding(is_warning=True, message="It has no annotation.")
    report = report_of(warning, assumption(id="k1", message="It is assumed."), accepted=accepted)

    (step,) = steps_of(report)

    assert step.details[:2] == ("It is assumed.", "It has no annotation.")
    assert all("`assume {:axiom} P;`" in text for text in both_forms(report))
    assert report.proofs_verdict.conclusion == "failure"


def test_a_warning_beside_a_marked_assumption_stays_a_step_of_its_own():
    report = report_of(finding(is_warning=True), assumption(id="k1", is_axiom=True))
    assert [bool(step.accept) for step in steps_of(report)] == [False, True]


def test_findings_that_share_an_id_are_counted_and_listed_as_one():
    text = as_text(report_of(*(assumption(file=f"{n}.dfy") for n in "abc"), assumption(id="k2")))

    assert "(2 changes to accept)" in text
    assert text.count("To accept:") == 2
    assert all(f"{name}.dfy:3" in text for name in "abc")


def test_a_repair_is_told_from_a_body_and_from_the_edit_that_broke_the_proof():
    broken = finding(breakage=Breakage(("F",), diff="+ decreases n * 1"))
    done = (operation(is_repair=True), operation(name="A"), operation(name="B"))
    report = report_of(broken, synthesis=SynthesisResult(done))

    for text in (as_text(report, "use --write"), report_comment(report, Page())):
        assert "Apply 2 verified bodies and the verified repair" in text
        assert text.index("Take the repair") < text.index("What broke it:") < text.index("n * 1")
    assert "Commit the repair of Max" in as_text(replace(report, is_written=True))


def test_a_repair_mends_no_namesake_in_another_file():
    broken = [finding(file=file, breakage=Breakage(("F",))) for file in ("a.dfy", "b.dfy")]
    done = (operation(is_repair=True), operation(file="c.dfy", status=TargetStatus.PENDING))

    steps = steps_of(report_of(*broken, synthesis=SynthesisResult(done)))

    assert [(step.file, step.verb) for step in steps] == [
        ("a.dfy", "Take the repair of"),
        ("b.dfy", "Fix"),
        ("c.dfy", "Finish"),
    ]


@pytest.mark.parametrize(("is_repair", "step"), [(True, "Fix Max"), (False, "Finish Max")])
def test_only_what_lacks_a_body_is_to_be_finished(is_repair, step):
    tried = operation(status=TargetStatus.PENDING, level=None, is_repair=is_repair)
    assert step in as_text(Report(synthesis=SynthesisResult((tried,))))


@pytest.mark.parametrize(
    ("diff", "marked"),
    [
        (
            "- requires i < n\n- ensures P(i)\n+ ensures forall i :: i < n ==> P(i)",
            ["forall i :: i < n ==>"],
        ),
        ("- ensures a && b\n+ ensures a\n+ ensures b", ["&&"]),
    ],
)
def test_carets_mark_what_changed_in_a_clause_and_never_its_keyword(diff, marked):
    pairs = pairwise(with_carets(diff).splitlines())
    assert [a[b.index("^") : b.rindex("^") + 1] for a, b in pairs if "^" in b] == marked
