"""Helpers get free names, and one that is proved already is not added again."""

import pytest

from lemmabot.gate import Answer, Helper
from lemmabot.synthesis.helpers import fitted

SUM = Helper("function Sum(n: nat): nat { if n == 0 then 0 else Sum(n - 1) + n }", "")
GROWS = Helper("lemma Grows(n: nat) ensures Sum(n) >= n { }", "")


def fit(body, *texts, scope=""):
    answer = Answer(body, helpers=tuple(Helper(text, scope) for text in texts))
    return fitted(answer, [SUM, GROWS], {"Sum", "Grows", "Taken"}.__contains__)[0]


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ("{ Grows(1); }", []),
        ("{ Grows(1); }", [GROWS.text, SUM.text]),
        (
            "{ Big(1); }",
            ["lemma {:induction k} Big(k: nat) ensures Sum(k) >= k decreases k { assert true; }"],
        ),
        ("{ Big(1); }", ["lemma Big(k: nat) ensures S(k) >= k { }", SUM.text.replace("Sum", "S")]),
    ],
)
def test_the_same_statement_becomes_the_proved_helper(body, texts):
    assert fit(body, *texts) == Answer("{ Grows(1); }", helpers=(SUM, GROWS))


@pytest.mark.parametrize(
    ("texts", "scope"),
    [
        ([GROWS.text.replace(">= n", ">= 0")], ""),
        ([GROWS.text.replace("ensures", "requires n > 0 ensures")], ""),
        ([GROWS.text, SUM.text.replace("+ n", "+ 2 * n")], ""),
        ([GROWS.text], "Elsewhere"),
    ],
)
def test_another_statement_of_that_name_gets_a_number(texts, scope):
    answer = fit("{ Grows(1); }", *texts, scope=scope)

    assert answer.body == "{ Grows2(1); }"
    assert GROWS not in answer.helpers
