import pytest

from lemmabot.claims.requirements.mappings import BadMapping, MappingEntry, is_mapping, read_mapping
from lemmabot.claims.requirements.markdown import read_items

MAPPING = """[
  {"requirement": "A café, // [always]", "lemmaName": "A", "expected": "confirmed"},
  {"requirement": "Two", "lemmaName": "B", "file": "src\\\\b.dfy"}
]"""
ENTRIES = [
    MappingEntry("A café, // [always]", "A", 2),
    MappingEntry("Two", "B", 3, file="src/b.dfy"),
]


@pytest.mark.parametrize(
    "raw",
    [
        MAPPING.encode(),
        f"```json {MAPPING}\n```\n".encode(),
        MAPPING.encode("utf-8-sig"),
        MAPPING.encode("utf-16"),
        MAPPING.encode("cp1252"),
        MAPPING.replace("\n", "\r\n").encode(),
        MAPPING.replace("}\n]", "}, // the last\n] /* end */").encode(),
        f'{{"domain": "shop", "claims": {MAPPING}}}'.encode(),
    ],
)
def test_a_mapping_reads_the_same_however_it_was_saved(raw):
    assert read_mapping("m.json", raw) == ENTRIES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"requirement": "a"\n"lemmaName": "b"}]', "m.json:3: This is not valid JSON"),
        ("", "m.json:1: This is not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ('{"requirement": "a"}', "A mapping is a list"),
        ('["a"]', "Entry 1 is not an object"),
        ('[\n\n{"requirement": "a", "lemma": "b"}]', 'm.json:3: .* "lemmaName".*Rename "lemma"'),
        ('[{"requirement": " ", "lemmaName": "b"}]', 'needs "requirement"'),
        ('[{"requirement": "a", "lemmaName": "b", "lemmaName": "c"}]', '"lemmaName" twice'),
    ],
    ids=range(8),
)
def test_a_broken_mapping_is_refused_at_its_line(text, message):
    with pytest.raises(BadMapping, match=message):
        read_mapping("m.json", text.encode())


def test_another_tools_mapping_file_is_not_ours():
    assert not is_mapping("mapping.json", b'{"properties": {"title": {"type": "text"}}}')
    assert is_mapping("mapping.json", MAPPING.encode("utf-16"))


def items(text):
    return [(item.id, item.text) for item in read_items("REQUIREMENTS.md", text.encode())]


@pytest.mark.parametrize(
    "text",
    [
        "- R1: No `seq<int>` shrinks.",
        "-\N{NO-BREAK SPACE}R1: No seq<int> shrinks.",
        "* **R1** No seq<int> shrinks.",
        "1. **R1:** No seq<int>\r\n   shrinks.",
        "- [x] [R1] No seq<int> shrinks.",
        "- `R1` \N{EM DASH} No seq<int> *shrinks*.",
        "- R1: No seq<int>\n  - shrinks.",
        "R1. No seq<int> shrinks.\n\nSome prose.",
        "> R1 - No seq<int> shrinks.",
        "## R1\n\nNo seq<int> shrinks.\n\n## Glossary\n\nSome prose.",
        "## R1 No seq<int> shrinks.",
        "| ID | Owner | Requirement |\n|--|--|--|\n| R1 | core | No seq<int> shrinks. |",
        "\ufeff---\nv2: draft\n---\n- R1: No seq<int> shrinks.",
    ],
)
def test_a_markdown_item_is_found_however_it_is_written(text):
    assert items(text) == [("R1", "No seq<int> shrinks.")]


def test_prose_code_and_comments_hold_no_items():
    text = (
        "# IPv6 support\n\n- UTF-8 is accepted.\n- Note: none.\n- ~~R9: Withdrawn.~~\n\n"
        "```\n- R1: Code.\n```\n\n<!--\n- R2: Hidden.\n-->\n"
    )
    assert items(text) == []


def test_an_item_ends_where_a_nested_one_starts():
    assert items("- AUTH-1: One.\n  - AUTH-1.1: Two.") == [("AUTH-1", "One."), ("AUTH-1.1", "Two.")]
