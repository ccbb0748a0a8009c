import gc
import weakref

import pytest

from lemmabot.analysis.bodiless import Excuse, excuse_for_no_body
from lemmabot.analysis.program import analysis_of
from tests.support.dafny import program_of


def test_a_program_has_one_analysis_which_its_edited_copy_does_not_share():
    program = program_of("lemma A() {}")
    edited = program.with_source(program.source.with_text("lemma A() { B(); } lemma B() {}"))

    assert analysis_of(program) is analysis_of(program)
    assert analysis_of(program).mentions(program.find("A")) == []
    assert analysis_of(edited).mentions(edited.find("A")) == [edited.find("B")]


def test_an_analysis_goes_with_its_program():
    program = program_of("lemma A() {}")
    analysis = weakref.ref(analysis_of(program))
    assert analysis() is not None

    del program
    gc.collect()

    assert analysis() is None


@pytest.mark.parametrize(
    ("text", "excuse"),
    [
        ("lemma X() ensures false", None),
        ("function X(): int ensures X() > 0", None),
        ("trait T { static lemma X() ensures false }", None),
        ("module {:extern} M { method X() }", None),
        ("lemma X() ensures {:axiom} false", Excuse.AXIOM),
        ("abstract module M { lemma {:axiom} X() }", Excuse.AXIOM),
        ("class {:extern} C { method X() }", Excuse.EXTERN),
        ("trait T { lemma X() ensures false }", Excuse.TRAIT_MEMBER),
        ("function X(): int", Excuse.UNINTERPRETED),
        ("method {:synthesize} X()", Excuse.SYNTHESIZED),
        ("abstract module M { class C { method X() } }", Excuse.ABSTRACT),
    ],
)
def test_why_a_body_may_be_missing(text, excuse):
    assert excuse_for_no_body(program_of(text).find("X")) is excuse
