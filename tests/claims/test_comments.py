import pytest

from lemmabot.claims.requirements.comments import stated_requirements
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline

LEMMA = "lemma L(x: int)\n  ensures x == x\n{}\n"
BEFORE = "lemma Before() {}\n"
AFTER = "lemma After() {}\n"


def stated(text, **options):
    raw = text if isinstance(text, bytes) else text.encode()
    found = stated_requirements(outline(SourceFile("a.dfy", raw)), **options)
    return [(s.owner and s.owner.name, s.text) for s in found]


@pytest.mark.parametrize(
    "text",
    [
        "// Requirement: It holds always.\n" + LEMMA,
        "//REQUIREMENT:It holds always.\n" + LEMMA,
        "/// requirement : It holds\n///   always.\n" + LEMMA,
        "/* Requirement: It holds always. */\n" + LEMMA,
        "/** Requirement: It holds always. **/ " + LEMMA,
        "/**\n * A summary.\n *\n * Requirement: It holds\n * always.\n *\n * More.\n */\n" + LEMMA,
        "/*\n  Requirement:\n    It holds always.\n*/\n" + LEMMA,
        "// Requirement: It holds always.\n// Proof: by induction.\n" + LEMMA,
        "// -----\n// **Requirement:** It holds always.\n// -----\n\n" + LEMMA,
        "// Requirement 3: It holds always.\n@Axiom\n" + LEMMA,
        "lemma L(x: int) // Requirement: It holds\n    // always.\n  ensures x == x\n{}\n",
        "lemma L(x: int)\n  /* Requirement: It holds always. */\n  ensures x == x\n{}\n",
        "lemma L(x: int)\n  ensures x == x\n  // Requirement: It holds always.\n{}\n",
        "lemma L(x: int)\n  ensures x == x\n  // Requirement: It holds always.\n",
        "lemma L(x: int)\n  ensures x == x\n{\n  // Requirement: It holds always.\n}\n",
        "lemma L() ensures true {} // Requirement: It holds always.\n// About the next one.\n",
    ],
)
def test_a_requirement_is_found_however_it_is_written(text):
    assert stated(BEFORE + text + AFTER) == [("L", "It holds always.")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings_and_line_ends_do_not_change_a_requirement(encoding, newline):
    text = ("// Requirement: A café\n// never closes.\n" + LEMMA).replace("\n", newline)
    assert stated(text.encode(encoding)) == [("L", "A café never closes.")]


def test_a_declaration_can_have_several_requirements():
    text = "// Requirement: One.\n// Requirement: Two.\n" + LEMMA
    assert stated(text) == [("L", "One."), ("L", "Two.")]


def test_a_comment_under_a_bodiless_member_belongs_to_the_next_one():
    text = "trait T { function F(): int\n  // Requirement: One.\n  lemma L() {}\n}"
    assert stated(text) == [("L", "One.")]


@pytest.mark.parametrize(
    "text",
    [
        "// Requirement: One.\ndatatype D = D\n" + LEMMA,
        "lemma L() {\n  assert true;\n  // Requirement: One.\n}\n" + AFTER,
        LEMMA + "// Requirement: One.\n",
    ],
)
def test_a_requirement_by_no_contract_has_no_owner(text):
    assert stated(text) == [(None, "One.")]


def test_strings_and_passing_mentions_are_not_requirements():
    assert stated('const s := "// Requirement: no"\n// This requirement: is old.\n' + LEMMA) == []


def test_ordinary_comments_count_only_when_asked_for():
    text = "// A heading.\n\n" + BEFORE + "// It holds.\n" + LEMMA
    assert stated(text) == []
    assert stated(text, ordinary=True) == [("L", "It holds.")]
