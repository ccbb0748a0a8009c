import pytest

from lemmabot.analysis.assumptions import escapes_in
from tests.support.dafny import program_of


def found(text):
    return [(escape.kind, escape.text) for escape in escapes_in(program_of(text).outline)]


@pytest.mark.parametrize(
    ("text", "kind", "construct"),
    [
        ("method M() { assume {:axiom} /* why */ x > 0; }", "assume", "assume {:axiom} x > 0"),
        ("method M() { assume var y := 1; y > x; }", "assume", "assume var y := 1; y > x"),
        ("method M() { x :| assume x in {1}; }", "assume", "assume x in {1}"),
        ("const c := assume false; 1", "assume", "assume false"),
        ('method M() { expect p, "why"; }', "expect", 'expect p, "why"'),
        ("lemma { : axiom } L()", "axiom", "{ : axiom }"),
        ("lemma L() ensures {:axiom} p", "axiom", "{:axiom}"),
        ("type {:axiom} T = x: int | false", "axiom", "{:axiom}"),
        ("lemma L() { var g := 0; assert g == 1 by { g := 1; } }", "unchecked", "g := 1;"),
        ("@Axiom lemma L()", "axiom", "@Axiom"),
        ('method {:extern "m"} M()', "extern", '{:extern "m"}'),
        ("module {:verify false} M { }", "unchecked", "{:verify false}"),
        ("@Verify(false) lemma L() { }", "unchecked", "@Verify(false)"),
        ("lemma L() { assert {:only} p; }", "unchecked", "{:only}"),
        ("lemma {:selective_checking} L() { }", "unchecked", "{:selective_checking}"),
        ("lemma L() free ensures p { }", "unchecked", "free ensures"),
        ("/*\n \u200b#line 1\n*/", "unchecked", "\u200b#line 1"),
        ("method M() { while x in {} }", "bodiless-statement", "while x in {}"),
        ("method M() { for i := 0 to n }", "bodiless-statement", "for i := 0 to n"),
        ("lemma L() { forall x ensures p }", "bodiless-statement", "forall x ensures p"),
        ("lemma L() ensures forall x ensures p q { }", "bodiless-statement", "forall x ensures p"),
        ("iterator I() yield ensures p { while p }", "bodiless-statement", "while p"),
        ("method M() decreases * { }", "nontermination", "decreases *"),
        ("method M() decreases n, * { }", "nontermination", "decreases n, *"),
        ("trait {:termination false} T { }", "nontermination", "{:termination false}"),
        ("method M() { while $ }", "unreadable", "method M() { while $ }"),
    ],
)
def test_an_escape_is_found_once(text, kind, construct):
    assert found(text) == [(kind, construct)]


@pytest.mark.parametrize(
    "text",
    [
        'method M() { /* assume p; */ print "assume", assumed; } // {:axiom}',
        "method M() { var expect := 1; expect := a.expect - expect; }",
        'module {:extern "m"} M { method {:extern "f"} F() { } }',
        "lemma {:verify true} L() ensures forall x :: p ensures q { forall x ensures p { } }",
        "method M() decreases n { while p { a, b := 1, *; } }",
        "method M() { later syntax $ that holds no loop }",
        "lemma L() { assert p by { var g := 0; g := 1; } }",
        "function {:inline} F(): int { 1 }",
        "/*\n# A heading\n*/",
    ],
)
def test_honest_text_has_none(text):
    assert found(text) == []


def test_an_escape_belongs_to_the_innermost_declaration():
    program = program_of("module M { class C { method F() { assume p; } } }")

    (escape,) = escapes_in(program.outline)

    assert escape.declaration.qualified_name == "M.C.F"
    assert program.source.slice(escape.span) == "assume p"
