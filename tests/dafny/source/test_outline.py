import codecs

import pytest

from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError

# Each ends in a clause, and has no body.
HEADERS = [
    "lemma L(s: set<int>) ensures s * {} == {}",
    "lemma L(s: set<int>) ensures 0 <= |s|",
    "lemma L(x: int) ensures 1 == |{x}|",
    "lemma L(x: int) ensures |set y | y in {x}| == |{x} + {x}|",
    "lemma L(s: set<int>) ensures s > {1}",
    "lemma L(o: O) ensures match o { case N => true case S(v) => v == o.v }",
    "lemma L(o: O) ensures match o case N => true case S(v) => v == o.v",
    "lemma L(o: O) ensures match o case N => match o { case N => true }",
    "lemma L(s: seq<int>) ensures match |s| { case 0 => true case _ => false }",
    "lemma L(s: seq<int>) ensures forall i {:trigger s[i]} | 0 <= i < |s| :: s[i] in s",
    "lemma L(x: nat) ensures assert x + 1 > 0 by { } 0 / (x + 1) == 0",
    "lemma L(x: int) ensures calc { x + x; 2 * x; } x + x == 2 * x",
    "lemma L(x: int) ensures var y := x + 1; y > x",
    "lemma L(x: int) ensures var y: int := x; ghost var z: int := y; y == z",
    "lemma L(x: int) ensures x == x;",
    "lemma L(m: multiset<int>) ensures m == multiset{1}",
    "lemma L(o: object) ensures o is Box<int>",
    "lemma L(f: int --> int) requires f.requires(1) requires Named: true",
    "lemma L(least: int) ensures 0 < least",
    "lemma L(c': char) requires c' == '{' ensures c' != '\"'",
    "method L() decreases *",
    "method L(o: object) modifies var p := o; {p}",
    "method L() modifies {this}, this`x",
    "function L(): set<int> reads *",
    "function L(): (r: seq<seq<int>>)",
    "function L<T(==)>(f: (T, T) -> map<T, int>): (int, T) -> seq<T>",
    "iterator L(n: nat) yields (k: nat) yield ensures k <= n",
    "lemma L...",
]
FOLLOWERS = ["", "lemma After() {}", "var after: int", "@Axiom ghost predicate After()"]


def declarations(text):
    return outline(SourceFile.from_text("a.dfy", text)).declarations


@pytest.mark.parametrize("header", HEADERS)
def test_braces_in_a_contract_are_not_taken_for_its_body(header):
    for follower in FOLLOWERS:
        for body in (None, "{ }", "{ if x { assert {1} != {}; } }"):
            text = f"class C {{ {header} {body or ''} {follower} }}"
            _, first, *rest = declarations(text)
            assert (first.body and first.source.slice(first.body)) == body, text
            assert first.source.slice(first.header) == header
            assert [other.text for other in rest] == ([follower] if follower else [])


def test_names_are_qualified_as_in_dafnys_log():
    found = declarations("""
        module A.B { module C { class K<T> extends X.Tr<T>, Other {
          var n: int, m: map<int, int>
          constructor () {}
          constructor Empty() {}
        } } }
        datatype Shape = Dot | Line(from: int, to: int) { predicate Flat() { Dot? } }
        type Some = s: set<int> | s != {} witness {1}
        /* a /* b */ lemma Gone() */
        const path := @"dir\\"
    """)
    assert [d.qualified_name for d in found] == [
        *("A.B", "A.B.C", "A.B.C.K", "A.B.C.K.n", "A.B.C.K._ctor", "A.B.C.K.Empty"),
        *("Shape", "Shape.Flat", "Some", "path"),
    ]
    assert found[2].bases == ("X.Tr", "Other")
    assert found[3].introduces == ("m",)
    assert found[6].introduces == ("Dot", "Line", "from", "to")


def test_a_signature_is_read_into_its_parts():
    (method,) = declarations("""
        @IsolateAssertions static method {:fuel F, 2} M<T>(
            ghost a: map<int, T>, nameonly b: int := 1 + 2)
          returns (r: (int, bool))
          requires Named: b > 0
          ensures {:axiom} r.0 == // why
            b;
    """)
    assert [(a.name, a.arguments) for a in method.attributes] == [
        ("IsolateAssertions", ""),
        ("fuel", "F, 2"),
    ]
    assert (method.modifiers, method.type_parameters) == ({"static"}, "<T>")
    assert [(p.name, p.type, p.ghost) for p in (*method.parameters, *method.results)] == [
        ("a", "map<int, T>", True),
        ("b", "int", False),
        ("r", "(int, bool)", False),
    ]
    assert [clause.text for clause in method.clauses] == ["requires b > 0", "ensures r.0 == b"]


def test_decreases_to_is_an_expression_unless_to_is_the_measure():
    (lemma,) = declarations("lemma L(to: nat) requires a decreases to b decreases to ensures c")
    assert [c.text for c in lemma.clauses] == [
        "requires a decreases to b",
        "decreases to",
        "ensures c",
    ]


def test_a_function_with_two_bodies_or_two_keywords_is_one_declaration():
    two, old = declarations(
        "function Two(): int { 2 } by method { return 2; } function method Old(): int { 1 }"
    )
    assert two.source.slice(two.by_method) == "{ return 2; }"
    assert (old.name, old.modifiers) == ("Old", {"method"})


def test_a_typo_in_one_body_does_not_hide_the_next_declaration():
    assert [d.name for d in declarations("method A() { F((1; } method B() {}")] == ["A", "B"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("latin-1"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("  ", "\t").rstrip().encode(),
    ],
)
def test_however_a_file_is_saved_it_reads_the_same_and_is_written_back_the_same(save):
    raw = save('include "b.dfy"\n// café\nlemma L()\n  ensures true\n\nmethod M()\n')
    source = SourceFile("a.dfy", raw)
    assert [(d.name, d.line) for d in outline(source).declarations] == [("L", 3), ("M", 6)]
    assert [include.target for include in outline(source).includes] == ["b.dfy"]
    assert source.with_text(source.text).raw == raw


def test_nesting_past_the_limit_is_refused_at_its_line():
    with pytest.raises(
        LemmabotError, match=r"a\.dfy:2: brackets nest deeper than the limit of 200"
    ):
        declarations("const c :=\n" + "(" * 5000)
