from lemmabot.report import Report
from lemmabot.report.terminal import as_text
from tests.support.proofs import check

BASE = """\
lemma Old(n: nat)
  requires forall x: int :: x + n >= x
{
}
"""


async def test_only_a_warning_about_new_text_is_shown_and_it_does_not_fail(verifier):
    head = BASE.replace("{\n", "{\n  assert forall y: int ::\n    y + n + 1 > y;\n")

    result = await check(verifier, {"a.dfy": BASE}, {"a.dfy": head})

    assert [(warning.file, warning.line) for warning in result.warnings] == [("a.dfy", 4)]
    text = as_text(Report(result))
    assert text.startswith("proofs: success")
    assert "trigger" in text.partition("Dafny warns:")[2]


async def test_a_method_that_is_to_be_written_gets_no_advice_to_make_it_an_axiom(verifier):
    head = BASE + "method Max(a: int) returns (r: int)\n  ensures r >= a\n"

    result = await check(verifier, {"a.dfy": BASE}, {"a.dfy": head})

    assert [finding.kind for finding in result.findings] == ["unfinished"]
    assert result.warnings == ()
