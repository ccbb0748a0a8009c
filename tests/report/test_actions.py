from lemmabot.report import Report
from lemmabot.report.actions import annotations
from lemmabot.results import ProofsResult
from tests.support.values import assumption, finding


def test_new_findings_become_annotations_that_cannot_start_another_command():
    findings = (
        finding(file="a,b.dfy", message="100%\n::error::forged"),
        assumption(),
        finding(id="old", line=8, new=False),
    )
    assert annotations(Report(ProofsResult(findings))) == [
        "::error file=a%2Cb.dfy,line=3,title=error%3A Max::100%25%0A::error::forged",
        "::warning file=a.dfy,line=3,title=assumption%3A Max::Wrong.",
    ]
