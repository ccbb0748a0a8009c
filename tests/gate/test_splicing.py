"""An answer goes into the person's own bytes, and looks as if they had written it."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import SourceFile
from lemmabot.gate import Answer, Helper, splice, splice_all
from tests.support.dafny import program_of

BODY = "{\n  if x {\n    M();\n  }\n}"


def spliced(raw, answer):
    program = Program.of(SourceFile("main.dfy", raw))
    return splice(program, program.find("T"), answer).raw


@pytest.mark.parametrize(
    ("before", "answer", "after"),
    [
        ("method T()", Answer("{ }"), "method T() { }"),
        (
            "class C {\n\tmethod T()\n\t\tensures p // why\n}\n",
            Answer(BODY),
            "class C {\n\tmethod T()\n\t\tensures p // why\n"
            "\t{\n\t\tif x {\n\t\t\tM();\n\t\t}\n\t}\n}\n",
        ),
        (
            "lemma T()\n    ensures p\n{\n    // TODO\n} // end\nlemma U()\n",
            Answer("{\n  H();\n}", "n", (Helper("lemma H()\n  ensures p\n{\n}"),)),
            "lemma T()\n    ensures p\n    decreases n\n{\n    H();\n} // end\n\n"
            "lemma H()\n    ensures p\n{\n}\nlemma U()\n",
        ),
        ("lemma T() { }", Answer("{ A(); }", "n"), "lemma T()\n  decreases n\n{ A(); }"),
        ("class C { lemma T() ensures p }", Answer("{}"), "class C { lemma T() ensures p\n{} }"),
        (
            "module M {\n  class C {\n    lemma T()\n  }\n}",
            Answer("{}", helpers=(Helper("lemma H() {}", scope="M"),)),
            "module M {\n  class C {\n    lemma T() {}\n  }\n\n  lemma H() {}\n}",
        ),
        ("lemma T()", Answer("{}", attributes="{:induction n}"), "lemma {:induction n} T() {}"),
    ],
)
def test_an_answer_is_laid_out_like_its_file(before, answer, after):
    assert spliced(before.encode(), answer).decode() == after


@pytest.mark.parametrize(
    "marked",
    [
        "lemma {:axiom} T() ensures p",
        "lemma{:axiom} T() ensures p",
        "lemma{:axiom}T() ensures p",
        "lemma {:axiom}{:verify false} T() ensures p",
        "@Axiom\nlemma T() ensures p",
        "lemma T() ensures {:axiom} p",
    ],
)
def test_the_marks_that_excused_the_target_are_removed(marked):
    assert spliced(marked.encode(), Answer("{}")) == b"lemma T() ensures p\n{}"


def test_a_repair_leaves_the_persons_own_lines_as_they_were():
    before = "class C {\n  method T() {\n    A(); \n  \n// note\n    B();\n  }\n}"

    raw = spliced(before.encode(), Answer("{\n  A(); \n\n// note\n  B();\n  assert p;\n}"))

    assert raw.decode() == before.replace("B();", "B();\n    assert p;")


def test_a_line_end_inside_a_verbatim_string_is_left_alone():
    raw = spliced(b"class C {\r\n  method T()\r\n}", Answer('{\n  print @"a\n b";\n}'))

    assert raw == b'class C {\r\n  method T() {\r\n    print @"a\n b";\r\n  }\r\n}'


@given(
    st.sampled_from(
        [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
    ),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.text(st.characters(codec="utf-8", exclude_characters="\r\n#"), max_size=9),
    st.sampled_from(["", "\n{ }", " { assume false; }"]),
    st.lists(st.just(Helper("lemma H()\n{\n}")), max_size=2),
)
def test_a_splice_changes_one_span_and_keeps_the_encoding(saved, newline, remark, old, helpers):
    mark, codec = saved

    def encoded(text):
        return text.replace("\n", newline).encode(codec)

    head = mark + encoded(f"// {remark}\nlemma T()\n  ensures p")
    tail = encoded(f"\n\n// {remark}\nlemma U() {{ }}")

    raw = spliced(head + encoded(old) + tail, Answer(BODY, helpers=tuple(helpers)))

    new = (old[:1] or "\n") + BODY + "".join(f"\n\n{helper.text}" for helper in helpers)
    assert raw == head + encoded(new) + tail


def test_a_helper_does_not_come_between_another_target_and_its_new_body():
    program = program_of("module A { lemma First() }\nmodule B { lemma Second() }")
    answers = {
        program.find("First"): Answer("{ }", helpers=(Helper("lemma Step() { }", "B"),)),
        program.find("Second"): Answer("{ Step(); }"),
    }

    text = " ".join(splice_all(program, answers).text.split())

    assert text.endswith("module B { lemma Second() { Step(); } lemma Step() { } }")
