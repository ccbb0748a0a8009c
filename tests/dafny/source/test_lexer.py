from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lemmabot.dafny.source.file import replaced
from lemmabot.dafny.source.lexer import TokenKind, scan
from lemmabot.dafny.source.preprocessor import blank_dropped_lines

FRAGMENTS = st.sampled_from(
    [
        *"{}()|'\"@\\#*/ \t\r\né∀x1",
        "/*",
        "*/",
        "//",
        "#if X\n",
        "#else\n",
        "#endif\n",
        "{:",
        "\udce9",
    ]
)


def words(text):
    return [token.text for token in scan(text)[0]]


@given(st.one_of(st.text(), st.lists(FRAGMENTS).map("".join)))
def test_lexing_skips_only_blanks_and_what_the_preprocessor_drops(text):
    tokens, comments = scan(text)
    found = sorted(tokens + comments, key=lambda token: token.start)

    assert all(token.text and text[token.start : token.end] == token.text for token in found)
    assert all(one.end <= other.start for one, other in pairwise(found))
    rest = replaced(blank_dropped_lines(text), ((token.span, "") for token in found))
    assert not rest.strip(" \t\r\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a /* b /* c */ d */ e", ["a", "e"]),
        ("a // /* \n b", ["a", "b"]),
        ("a // b\rc", ["a", "c"]),
        ("a /*/ b */ c", ["a", "c"]),
        ("x' '{' '\"' Ok? 'a' 'a'b", ["x'", "'{'", "'\"'", "Ok?", "'a'", "'a'b"]),
        (r'@"dir\" x', [r'@"dir\"', "x"]),
        (r'"a\"b" @"c""d"', [r'"a\"b"', '@"c""d"']),
        ("s[1..2] 1.5 0xF_F", ["s", "[", "1", "..", "2", "]", "1.5", "0xF_F"]),
        ("a !in b !inside", ["a", "!in", "b", "!", "inside"]),
        ("seq<seq<T>> <==>", ["seq", "<", "seq", "<", "T", ">", ">", "<==>"]),
    ],
)
def test_tokens_end_where_dafny_ends_them(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n#if X\nb\n#else\nc\n#endif\nd", ["a", "c", "d"]),
        ("#if ! X\na\n#elsif !Y\nb\n#endif", ["a"]),
        ("#if X\n#if !Y\na\n#else\nb\n#endif\n#elsif !!!Z\nc\n#endif", ["c"]),
        ("/*\n\u00a0#if X\n*/ a /*\n#endif\n*/ b", ["b"]),
        ("/*\n\x1c#if X\n*/ a /*\n\x1c#endif\n*/ b", ["a", "b"]),
    ],
)
def test_lines_that_the_preprocessor_drops_hold_no_tokens(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize("text", ["/* open", '"open', '@"open\nstill', "$"])
def test_text_that_dafny_cannot_lex_is_marked(text):
    assert [token.kind for token in scan(text)[0]] == [TokenKind.BROKEN]
