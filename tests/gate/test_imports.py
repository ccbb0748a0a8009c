"""An answer may import a module of Dafny's own library, and no other."""

from dataclasses import replace

import pytest

from lemmabot.gate import Status, admit, read_answer, splice
from tests.support.dafny import program_of

GOAL = "lemma Goal(x: int, y: int) requires x >= 0 && y > 0 ensures x / y <= x"
MODULE = f"module M {{\n  // It shrinks.\n  {GOAL}\n}}\n"
DIVISION = "import Std.Arithmetic.DivMod"


def with_library(text):
    return replace(program_of(text), options={"standard-libraries": True})


@pytest.mark.parametrize(
    ("program", "line", "words"),
    [
        (program_of(MODULE), DIVISION, "does not turn"),
        (with_library(MODULE), "import opened Std.Arithmetic.DivMod", "only a plain import"),
        (with_library(MODULE + "module N {}"), "import N", "only a plain import"),
        (with_library(MODULE), "import D : Std.Arithmetic.DivMod", "only a plain import"),
        (with_library(MODULE + "module Std.Arithmetic.DivMod {}"), DIVISION, "does not turn"),
        (with_library(MODULE + "module DivMod {}"), DIVISION, "import StdDivMod = Std."),
        (with_library(MODULE + "module N { datatype T = DivMod }"), DIVISION, "is in use"),
        (with_library(MODULE), "import x = Std.Arithmetic.DivMod", "is in use"),
    ],
)
def test_other_imports_are_refused(refusal, program, line, words):
    assert words in refusal(program, "Goal", f"{line}\n{GOAL} {{ }}")


@pytest.mark.parametrize("wrapping", ["{}", "module M {{\n{}\n}}"])
def test_an_import_goes_to_the_top_of_the_module(wrapping):
    program = with_library(MODULE)
    answer = read_answer(
        program, program.find("Goal"), wrapping.format(f"{DIVISION}\n{GOAL} {{ }}")
    )

    text = splice(program, program.find("Goal"), answer).text

    assert text.startswith(f"module M {{\n  {DIVISION}\n\n  // It shrinks.\n")


@pytest.mark.dafny4
async def test_a_proof_may_use_the_library(verifier):
    program = with_library(MODULE)
    proof = f"{DIVISION}\n{GOAL} {{ DivMod.LemmaDivNonincreasing(x, y); }}"
    answer = read_answer(program, program.find("Goal"), proof)

    assert (await admit(verifier, program, program.find("Goal"), answer)).status is Status.ACCEPTED
