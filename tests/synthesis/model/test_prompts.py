import re
from dataclasses import replace

import pytest

from lemmabot.analysis.assumptions import escapes_in
from lemmabot.analysis.unfinished import gap_of
from lemmabot.config import Config
from lemmabot.dafny.project.load import load_program
from lemmabot.synthesis.model.context import gather_context
from lemmabot.synthesis.model.examples import examples_for, hints_for, lessons
from lemmabot.synthesis.model.prompts import code_in
from lemmabot.synthesis.target import Target
from tests.support.dafny import program_of, write_tree


async def test_every_hint_and_worked_example_is_proved(verifier):
    hints, examples = lessons("hints"), lessons("examples")
    assert len(hints) >= 15
    assert len(examples) >= 8
    modules = (f"module Lesson{n} {{\n{one.code}\n}}\n" for n, one in enumerate(hints + examples))
    program = program_of("".join(modules))

    run = await verifier.run(program)
    assert not run.diagnostics
    assert all(run.outcome(d).holds for d in program.declarations if d.kind.is_callable)
    assert not escapes_in(program.outline)


@pytest.mark.parametrize(
    ("message", "code", "hint"),
    [
        # Dafny 4's wording, then 2.3's where it differs.
        ("a postcondition could not be proved on this return path", "", "postcondition-by-cases"),
        (
            "A postcondition might not hold on this return path.",
            "while",
            "postcondition-after-loop",
        ),
        ("a precondition for this call could not be proved", "", "precondition-of-a-call"),
        ("possible violation of function precondition", "", "precondition-of-a-call"),
        ("this loop invariant could not be proved on entry", "s[..i]", "invariant-on-entry"),
        ("This loop invariant might not hold on entry.", "", "invariant-on-entry"),
        ("this invariant could not be proved to be maintained", "", "invariant-maintained"),
        ("This loop invariant might not be maintained by the loop.", "s[..i]", "slices"),
        ("decreases expression might not decrease", "", "termination"),
        ("cannot prove termination; try supplying a decreases clause", "", "termination"),
        ("index out of range", "", "index-out-of-range"),
        ("element might not be in domain", "", "partial-operations"),
        ("possible division by zero", "", "partial-operations"),
        ("missing case in match statement: Some(_)", "", "partial-operations"),
        ("value does not satisfy the subset constraints of 'nat'", "", "subset-types"),
        ("insufficient reads clause to read array element", "", "frames"),
        ("assertion might not hold", "", "assertion"),
        ("assertion violation", "exists", "witness"),
        ("'x', which is subject to definite-assignment rules", "", "definite-assignment"),
        ("cannot establish the existence of LHS values", ":|", "choosing-from-a-set"),
        ("function calls are allowed only in specification contexts", "", "ghost-in-compiled-code"),
        ("Dafny ran out of time before it had proved method M", "", "solver-gave-up"),
        ("Verification out of resource (M)", "", "solver-gave-up"),
        ("unresolved identifier: length", "", "syntax-and-types"),
    ],
)
def test_each_kind_of_error_draws_its_hint(message, code, hint):
    assert hint in [found.name for found in hints_for([message], code)]


@pytest.mark.parametrize(
    ("code", "features", "hints"),
    [
        ("lemma L() ensures Area(w, h) > 0", set(), []),
        ("lemma L() ensures Area(w, h) > 0", {"opaque"}, ["opaque-definitions"]),
        ("lemma L() ensures Sum(s) > 0", {"recursion"}, ["induction"]),
        ("lemma L() ensures Power(2, 10) == 1024", {"recursion"}, ["fuel", "induction"]),
        ("lemma L() ensures forall i :: P(i)", set(), ["forall-statement"]),
    ],
)
def test_a_hint_is_given_only_where_it_fits(code, features, hints):
    assert [each.name for each in hints_for(["postcondition"], code, features)] == hints


def test_the_context_tells_what_fails_and_defines_all_that_it_quotes():
    program = program_of(
        """
        function Size(s: seq<int>): int { |s| }
        function Cost(s: seq<int>): int { 777 }
        lemma Cheap(s: seq<int>) ensures Size(s) <= Cost(s) { assert 1 > 0; }
        lemma Goal(s: seq<int>) ensures Size(s) >= 0
    """
        + "".join(f"lemma Case{n}() ensures Size([{n}]) == 1 {{ }}\n" for n in range(30))
    )
    target = Target(program, program.get("Goal"), gap_of(program.get("Goal"), []))

    context = gather_context(target, target.program, None, Config(), {"Cheap"}, lean=False)

    assert "Cheap" in context.unfinished
    assert "Cheap" not in context.callable + context.similar
    assert context.callable.count("lemma Case") == 30
    assert "777" in context.definitions
    assert {"Size", "Cost", "Case29"} <= set(context.names_in_use)


def test_an_unproved_lemma_whose_proof_rests_on_the_target_is_not_offered():
    program = program_of("""
        function Size(s: seq<int>): int { |s| }
        lemma Goal(s: seq<int>) ensures Size(s) >= 0
        lemma Mutual(s: seq<int>) ensures Size(s) > -1 { Goal(s); }
        lemma Circular(s: seq<int>) ensures Size(s) >= 1 { Mutual(s); }
        lemma Independent(s: seq<int>) ensures Size(s) >= 2 { }
    """)
    target = Target(program, program.get("Goal"), gap_of(program.get("Goal"), []))
    failing = {"Circular", "Independent"}

    context = gather_context(target, program, None, Config(), failing, lean=False)

    assert re.findall(r"lemma (\w+)", context.unfinished) == ["Independent"]
    assert re.findall(r"lemma (\w+)", context.callable) == ["Mutual"]


def test_the_example_most_like_the_target_comes_first():
    target = program_of("""
        method Order(xs: array<int>)
          modifies xs
          ensures forall p, q :: 0 <= p < q < xs.Length ==> xs[p] >= xs[q]
          ensures multiset(xs[..]) == old(multiset(xs[..]))
    """).get("Order")
    assert examples_for(target)[0].name == "selection-sort"


REPOSITORY = {
    "lib/sums.dfy": """
        function Add(a: int, b: int): int { a + b }
        function Sum(s: seq<int>): int { if s == [] then 0 else Add(s[0], Sum(s[1..])) }
        function Unrelated(): int { 12345 }
        lemma SumOfOne(x: int) ensures Sum([x]) == x { assert [x][1..] == []; }
        lemma SumOfTwo(x: int) ensures Sum([x, x]) == 2 * x
    """,
    "main.dfy": """
        include "lib/sums.dfy"
        class Till {
          var total: int
          var opened: bool
          // Adds up the day's takings.
          method Close(s: seq<int>)
            modifies this
            ensures total == Sum(s)
          {
            // TODO: use a loop
          }
        }
    """,
    "other.dfy": """
        class Safe {
          var total: int
          method Fill(s: seq<int>) modifies this ensures total == |s| { total := |s|; }
          method Fake(s: seq<int>) modifies this ensures total == |s| { assume total == |s|; }
        }
    """,
}


@pytest.mark.parametrize(
    ("config", "project"),
    [
        (Config(exclude=("vendor",)), {}),
        (Config(), {"dfyconfig.toml": 'includes = ["**/*.dfy"]\nexcludes = ["Vendor/*.dfy"]\n'}),
    ],
)
def test_the_context_has_what_the_contract_reaches_and_similar_proofs_and_no_more(
    tmp_path, config, project
):
    secret = REPOSITORY["other.dfy"].replace("Fill", "Secret")
    tree = write_tree(tmp_path, {**REPOSITORY, **project, "vendor/secret.dfy": secret})
    program = load_program(tree, config, "main.dfy")
    target = program.get("Till.Close")
    context = gather_context(
        Target(program, target, gap_of(target, ["TODO"])), program, tree, config, set(), lean=False
    )

    assert "function Add(a: int, b: int): int { a + b }" in context.definitions
    assert "var opened: bool" in context.definitions
    assert "// Adds up the day's takings.\n// TODO: use a loop\nmethod Close" in context.target
    assert context.callable.endswith("lemma SumOfOne(x: int) ensures Sum([x]) == x")
    assert "SumOfTwo" in context.unfinished
    assert "{ total := |s|; }" in context.similar
    assert not re.search("12345|assume|Secret", repr(context))


@pytest.mark.parametrize(
    "reply",
    [
        "method M() { }",
        "Plan:\n```dafny\ninvariant x\n```\nCode:\n```dafny\nmethod M() { }\n```\n",
        "```\nmethod M() { }\n```\nUse it so:\n```dafny\nM();\n```",
        "```Dafny\r\nmethod M() { }\r\n```\r\n```text\nmethod M() verifies\n```",
        "```dafny\nmethod M() { wrong }\n```\nBetter:\n````dafny\nmethod M() { }\n````",
    ],
)
def test_the_answer_is_the_last_block_that_declares_the_target(reply):
    assert code_in(reply, "M") == "method M() { }"


@pytest.mark.dafny4
async def test_the_context_has_the_definitions_and_lemmas_of_the_standard_library(verifier):
    program = program_of("""
        module Rows {
          import Std.Collections.Seq
          lemma Goal(a: seq<seq<int>>, b: seq<seq<int>>)
            ensures |Seq.Flatten(a + b)| >= |Seq.Flatten(a)|
        }
    """)
    program = replace(program, options={"standard-libraries": True})
    target = Target(program, program.find("Goal"), gap_of(program.find("Goal"), []))
    in_sight = await verifier.with_standard_library(program)

    context = gather_context(target, in_sight, None, Config(), set(), lean=False)

    assert "function Flatten" in context.definitions
    assert "lemma LemmaFlattenConcat" in context.callable
    assert "Flatten" not in context.names_in_use


@pytest.mark.dafny4
async def test_the_context_leaves_out_library_modules_that_only_use_the_same_function(verifier):
    program = program_of("""
        lemma Goal(s: seq<int>, p: int -> bool)
          requires Std.Collections.Seq.All(s + s, p) ensures Std.Collections.Seq.All(s, p)
    """)
    program = replace(program, options={"standard-libraries": True})
    target = Target(program, program.find("Goal"), gap_of(program.find("Goal"), []))
    in_sight = await verifier.with_standard_library(program)

    context = gather_context(target, in_sight, None, Config(), set(), lean=False)

    assert "lemma AllDecomposition" in context.callable
    assert "Std.Producers" not in context.callable + context.definitions
