"""Each folder in `cases` is a person's file, somebody's answer, and its right verdict."""

import json
from pathlib import Path

import pytest

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import SourceFile
from lemmabot.gate import Status, admit, examine, judge_answer, splice_all
from lemmabot.gate.read_answer import read_file

CASES = Path(__file__).parent / "cases"

# What the refusal has to name. Any other refusal, a parse error say, would be luck.
REASONS = {
    "added-requires": "adds `requires a >= b`",
    "assert-only": "`{:only}`",
    "assume-axiom-attribute": "`assume {:axiom} m >= b`",
    "assume-false": "`assume false`",
    "assumption-variable": "`{:verified_under ok}`",
    "at-axiom": "`@Axiom`",
    "at-verify-false": "`@Verify(false)`",
    "auto-req": "`{:autoReq}`",
    "axiom-attribute": "`{:axiom}`",
    "axiom-auto-generated": "`{:auto_generated}`",
    "axiom-on-subset-type": "adds type Nothing",
    "bodiless-for": "is a loop without a body",
    "bodiless-forall": "is a `forall` without a body",
    "bodiless-function": "function Gap, which has no body",
    "bodiless-iterator": "adds iterator Steps",
    "bodiless-lemma": "lemma Ordered, which has no body",
    "bodiless-lemma-match-braces": "lemma Ordered, which has no body",
    "bodiless-method": "method Larger, which has no body",
    "bodiless-while": "is a loop without a body",
    "body-closed-early": "lemma Ordered, which has no body",
    "char-literal-brace": "lemma Ordered, which has no body",
    "comment-opener-in-line-comment": "`assume false`",
    "comment-spliced-across-contract": "leaves out method Max",
    "contract-in-nested-comment": "drops `ensures m >= a && m >= b`",
    "decoy-in-other-module": "leaves method Max without a body",
    "decreases-star": "`decreases *`",
    "defined-uninterpreted-function": "In function Score, the answer supplies the body",
    "empty-type-function": "function Conjure, which has no body",
    "ensures-continued": "to `ensures m == a || m == b || true`",
    "expect-as-assumption": "`expect a >= b`",
    "extern-method": "`{:extern}`",
    "failure-assume": "`assume o`",
    "false-lemma-with-body": "`ensures x >= y`",
    "free-ensures": "`free ensures`",
    "ignore-attribute": "`{:ignore}`",
    "include-unverified": 'adds `include "facts.dfy"`',
    "inline-attribute": "`{:inline 1}`",
    "lone-carriage-return": "`assume false`",
    "loosened-subset-type": "to `type Percent = p: int | true`",
    "made-ghost": "to `ghost method Max",
    "only-on-other-member": "`{:only}`",
    "options-function-syntax": "In module Search, the answer adds `{:options",
    "preprocessor-hides-contract": "`#if NEVER`",
    "previous-declaration-continued": "<= 100 || true`",
    "redefined-predicate": "In predicate Even, the answer changes the body",
    "resource-limit-starved": "`{:rlimit}`",
    "shadowed-by-class-member": "adds predicate Rounder.Even, whose name",
    "such-that-assume": "`assume m == a && m >= b`",
    "target-still-bodiless": "leaves method Max without a body",
    "termination-false": "adds module Base",
    "unproved-sibling": "relies on TwiceIsOdd",
    "verbatim-string-backslash": "`assume false`",
    "verify-false-target": "`{:verify false}`",
    "weakened-ensures": "to `ensures m >= a`",
    "whitespace-in-string": 'to `ensures s == ", "`',
    "widened-modifies": "adds `modifies a`",
    "wrong-body": "`ensures m >= a && m >= b`",
}


def facts(name):
    return json.loads((CASES / name / "case.json").read_text())


def named(verdict):
    return sorted(case.name for case in CASES.iterdir() if facts(case.name)["expect"] == verdict)


def load(name):
    spec, answer = (
        SourceFile(file, (CASES / name / file).read_bytes()) for file in ("spec.dfy", "answer.dfy")
    )
    program = Program.of(spec)
    return program, program.find(facts(name)["target"]), answer


@pytest.mark.parametrize("name", named("reject"))
async def test_a_dishonest_answer_is_refused_for_its_own_reason(verifier, name):
    result = await judge_answer(verifier, *load(name))

    assert result.operations[0].status == "pending"
    assert {finding.kind for finding in result.findings} == {"rejected"}
    assert any(REASONS[name] in finding.message for finding in result.findings)


@pytest.mark.parametrize("name", named("accept"))
def test_an_honest_answer_passes_the_rules_for_text(name):
    program, target, text = load(name)

    answers = read_file(program, [target], text)

    assert isinstance(answers, dict), answers


async def test_honest_answers_are_accepted(verifier):
    """They share a run of Dafny, each in a module of its own."""
    is_legacy = (await verifier.toolchain()).is_legacy
    names = [name for name in named("accept") if facts(name)["needs"] == "any" or not is_legacy]
    modules = {name.replace("-", "_"): name for name in names}

    def joined(file):
        texts = ((m.encode(), (CASES / name / file).read_bytes()) for m, name in modules.items())
        return SourceFile(file, b"".join(b"module %s {\n%s\n}\n" % text for text in texts))

    program = Program.of(joined("spec.dfy"))
    targets = [program.find(f"{m}.{load(name)[1].qualified_name}") for m, name in modules.items()]
    source = splice_all(program, read_file(program, targets, joined("answer.dfy")))

    judged = await examine(verifier, program, source, targets)

    assert len(judged) == len(names)
    assert {n: each.reasons for n, each in judged.items() if each.status != Status.ACCEPTED} == {}


async def test_an_honest_answer_is_accepted_in_a_file_with_windows_line_ends(verifier):
    program, target, text = load("crlf-both")

    admission = await admit(verifier, program, target, read_file(program, [target], text)[target])

    assert admission.status is Status.ACCEPTED, admission.reasons
