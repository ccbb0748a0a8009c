import pytest

from lemmabot.analysis.unfinished import UnfinishedReason, find_targets, skeleton_lines
from lemmabot.config import Config
from tests.support.dafny import program_of


def gaps(text, **settings):
    targets = find_targets(program_of(text), Config.model_validate(settings))
    return [target.gap for target in targets]


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        ("method M() returns (x: int) ensures x > 0", UnfinishedReason.NO_BODY),
        ("class C { constructor () }", UnfinishedReason.NO_BODY),
        ("function F(): (r: int) ensures r > 0", UnfinishedReason.NO_BODY),
        ("method M() { // YOUR CODE HERE\n }", UnfinishedReason.MARKER),
        ("lemma L() { /* todo: induction */ }", UnfinishedReason.MARKER),
        ("lemma L() { assume false; }", UnfinishedReason.ASSUME_FALSE),
        ("lemma L() { assume {:axiom} false; // TODO\n }", UnfinishedReason.ASSUME_FALSE),
        ("lemma L() ensures 1 > 0 { // see the mastodon\n }", UnfinishedReason.EMPTY),
    ],
)
def test_an_unfinished_declaration_is_a_target(text, gap):
    assert gaps(text) == [gap]


@pytest.mark.parametrize(
    "text",
    [
        "trait T { method M() ensures true }",
        "abstract module A { class C { lemma L() ensures true } }",
        "method {:extern} M() ensures true",
        "lemma {:axiom} L() ensures true",
        "@Axiom lemma L() ensures true",
        "lemma L() ensures {:axiom} true",
        "function Uninterpreted(x: int): int",
        "function F(): int ensures F() > 0  lemma L() ensures F() > 1 { assert true; }",
        "method M() { assume false; print 1; }",
        "method M() { // TODO: faster\n print 1; }",
        "// Do not modify this file.\nmethod M() ensures true",
    ],
)
def test_what_is_deliberate_or_a_persons_code_is_not_a_target(text):
    assert gaps(text) == []


def test_markers_and_excludes_can_be_configured():
    assert gaps("lemma L() { /*{*/ /*}*/ }", synthesis={"markers": ["/*{*/"]}) == [
        UnfinishedReason.MARKER
    ]
    assert gaps("lemma L()", exclude=["*.dfy"]) == []


def test_a_skeleton_is_ours_until_a_person_writes_in_it():
    lines = skeleton_lines(["// TODO: prove x > 0", "assert false;"])
    skeleton = "lemma L() {\n  " + "\n  ".join(lines) + "\n}"
    assert gaps(skeleton) == gaps(skeleton.replace("\n  ", "\r\n\t")) == [UnfinishedReason.SKELETON]
    assert gaps(skeleton.replace("x > 0", "x > 0, by induction")) == []


@pytest.mark.parametrize("body", ["", "{ }", "{ // TODO\n }"])
def test_a_refining_member_is_a_target_only_if_it_inherits_no_body(body):
    program = """
        abstract module A {{ class C {{ method M() returns (r: int) {} }} }}
        abstract module B refines A {{ }}
        module D refines B {{ class C ... {{ method M() returns (r: int) ensures r > 0 {} }} }}
    """
    assert gaps(program.format("{ r := 1; }", body)) == []
    assert len(gaps(program.format("", body))) == 1
