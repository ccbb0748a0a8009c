"""Which claims a change calls for, and what it leaves uncovered. None of this needs Dafny."""

import json

import pytest

from lemmabot.claims.selection import select
from lemmabot.config import Config
from lemmabot.findings import Kind, Weight
from lemmabot.results import ClaimsRequest
from lemmabot.tree import FileSelection, Tree

LIB = "function Double(x: int): int { Add(x, x) }\nfunction Add(a: int, b: int): int { a + b }\n"
MAIN = """include "lib.dfy"
// Requirement: Doubling never shrinks.
lemma Grows(x: nat)
  ensures Double(x) >= x
{}
// Requirement: R1
lemma Cited() ensures Double(0) == 0 {}
lemma Mapped() ensures 1 < 2 {}
"""


def mapping(*names, requirement="One is below two.", **more):
    return json.dumps([{"requirement": requirement, "lemmaName": name, **more} for name in names])


BASE = {
    "lib.dfy": LIB,
    "main.dfy": MAIN,
    "mapping.json": mapping("Mapped"),
    "REQUIREMENTS.md": "- R1: Twice nothing is nothing.\n- R2: An old gap.\n",
}


@pytest.fixture
def tree(tmp_path):
    return lambda files: Tree(tmp_path, {p: t and t.encode() for p, t in files.items()})


@pytest.fixture
def change(tree):
    def run(edits, base=BASE, **request):
        scope = FileSelection(tree(base | edits), tuple(edits), tree(base))
        return select(scope, Config(), ClaimsRequest(**request))

    return run


@pytest.fixture
def whole(tree):
    def run(files, **request):
        return select(FileSelection(tree(files), tuple(files)), Config(), ClaimsRequest(**request))

    return run


def names(selection):
    return [case.declaration.qualified_name for case in selection.cases]


def test_claims_come_from_comments_citations_and_mappings(whole):
    found = whole(BASE)
    assert [(c.declaration.name, c.requirement) for c in found.cases] == [
        ("Grows", "Doubling never shrinks."),
        ("Cited", "Twice nothing is nothing."),
        ("Mapped", "One is below two."),
    ]
    assert [(f.name, f.kind, f.weight, f.line) for f in found.findings] == [
        ("R2", Kind.COVERAGE, Weight.NOTE, 2)
    ]


@pytest.mark.parametrize(
    ("edits", "rechecked"),
    [
        ({"lib.dfy": LIB.replace("a + b", "a - b")}, ["Grows", "Cited"]),
        ({"main.dfy": MAIN.replace(">= x", ">= 0")}, ["Grows"]),
        ({"main.dfy": MAIN.replace("never shrinks", "grows")}, ["Grows"]),
        ({"REQUIREMENTS.md": BASE["REQUIREMENTS.md"].replace("Twice", "Thrice")}, ["Cited"]),
        ({"mapping.json": mapping("Mapped", requirement="Two is above one.")}, ["Mapped"]),
    ],
)
def test_a_claim_is_rechecked_whichever_file_changes_its_meaning(change, edits, rechecked):
    found = change(edits)
    assert (names(found), found.findings) == (rechecked, [])


@pytest.mark.parametrize(
    "edits",
    [
        {"main.dfy": "\n\n" + MAIN.replace(") >= x", ")>=x // why").replace("\n", "\r\n")},
        {"main.dfy": MAIN.replace("never shrinks", "never\n//   shrinks")},
        {"main.dfy": MAIN.replace("x\n{}", "x\n  decreases x\n{ assert true; }")},
        {"main.dfy": MAIN.replace("lemma Grows", "lemma {:induction false} Renamed")},
        {"main.dfy": None, "moved.dfy": MAIN},
        {"lib.dfy": "".join(reversed(LIB.splitlines(True))) + "function Unused(): int { 1 }"},
        {"README.md": "Requirement: none"},
    ],
)
def test_layout_proofs_names_and_moves_change_no_claim(change, edits):
    found = change(edits)
    assert (names(found), list(found.findings)) == ([], [])


def test_another_spelling_of_an_accent_changes_no_claim(change):
    base = BASE | {"main.dfy": MAIN.replace("Doubling", "A caf\u00e9")}
    assert names(change({"main.dfy": MAIN.replace("Doubling", "A cafe\u0301")}, base)) == []


def test_a_reworded_requirement_remembers_what_it_was(change):
    (case,) = change({"main.dfy": MAIN.replace("never shrinks", "is defined")}).cases
    assert case.earlier_requirement == "Doubling never shrinks."


@pytest.mark.parametrize(
    ("edits", "name"),
    [
        ({"main.dfy": MAIN.replace("// Requirement: Doubling", "// Doubling")}, "Grows"),
        ({"mapping.json": None}, "Mapped"),
    ],
)
def test_a_removed_claim_needs_accepting(change, edits, name):
    (finding,) = change(edits).findings
    assert (finding.name, finding.weight) == (name, Weight.NEEDS_ACCEPTING)


def test_renaming_a_mapped_lemma_blocks_with_the_nearest_name(change):
    found = change({"main.dfy": MAIN.replace("Mapped", "Mapped2")})
    (error,) = [finding for finding in found.findings if finding.weight is not Weight.NOTE]
    assert (error.file, error.weight, error.new) == ("mapping.json", Weight.BLOCKS, True)
    assert "Did you mean Mapped2?" in error.message


def test_a_broken_mapping_is_one_error_and_removes_no_claim(change):
    (error,) = change({"mapping.json": BASE["mapping.json"][:-1]}).findings
    assert (error.kind, error.file) == (Kind.ERROR, "mapping.json")


def test_a_mapping_that_was_already_wrong_is_debt(change):
    base = BASE | {"mapping.json": mapping("Mapped", "Gone")}
    assert change({"lib.dfy": LIB + "\n"}, base).findings == []
    (debt,) = change({"mapping.json": base["mapping.json"] + "\n"}, base).findings
    assert not debt.new


def test_an_unknown_or_doubled_id_blocks(whole):
    missing = whole(BASE | {"main.dfy": MAIN.replace("R1", "R11")}).findings[0]
    doubled = whole(BASE | {"REQUIREMENTS.md": "- R1: One.\n- R1: Two."}).findings[0]
    assert "no requirements file has an item r11. did you mean r1" in missing.message.lower()
    assert "REQUIREMENTS.md:1 and REQUIREMENTS.md:2" in doubled.message
    assert missing.weight is doubled.weight is Weight.BLOCKS


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("R1, R2.", ["Twice nothing is nothing.", "An old gap."]),
        ("[r1] (zero)", ["Twice nothing is nothing."]),
        ("SHA256 digests differ.", ["SHA256 digests differ."]),
    ],
)
def test_a_requirement_is_a_citation_only_if_it_starts_with_ids(whole, written, meant):
    found = whole(BASE | {"main.dfy": MAIN.replace("R1", written)})
    assert [c.requirement for c in found.cases if c.declaration.name == "Cited"] == meant


def test_a_name_in_two_modules_is_ambiguous_until_one_is_chosen(whole):
    files = {"a.dfy": "module A { lemma L() {} } module B { lemma L() {} }"}
    unclear = whole(files | {"mapping.json": mapping("L")})
    assert "A.L (a.dfy:1), B.L (a.dfy:1)" in unclear.findings[0].message
    assert names(unclear) == []
    assert names(whole(files | {"mapping.json": mapping("B.L")})) == ["B.L"]
    assert names(whole(files | {"mapping.json": mapping("L")}, module="A")) == ["A.L"]


def test_a_name_in_two_files_goes_to_the_file_that_the_mapping_points_at(whole):
    files = {"src/a.dfy": "lemma L() {}", "src/b.dfy": "lemma L() {}"}

    def chosen(mappings):
        return [case.declaration.file for case in whole(files | mappings).cases]

    assert chosen({"mappings/b.json": mapping("L")}) == ["src/b.dfy"]
    assert chosen({"mappings/b.json": mapping("L", file="../src/a.dfy")}) == ["src/a.dfy"]
    assert 'Add a "file"' in whole(files | {"mapping.json": mapping("L")}).findings[0].message


def test_a_changed_lemma_needs_a_requirement_unless_another_proof_calls_it(change):
    lib = LIB + "lemma Helper() {}\nlemma Lonely(n: nat) { if n > 0 { Lonely(n - 1); } }\n"
    found = change({"lib.dfy": lib, "main.dfy": MAIN.replace("2 {}", "2 { Helper(); }")})
    assert [(f.name, f.weight) for f in found.findings] == [("Lonely", Weight.NOTE)]


def test_only_a_new_gap_in_the_requirements_is_reported(change):
    found = change({"REQUIREMENTS.md": BASE["REQUIREMENTS.md"] + "- R3: A new gap.\n"})
    assert [finding.name for finding in found.findings] == ["R3"]


def test_asking_by_name_adds_to_the_changed_claims_and_hides_none(change):
    edits = {"main.dfy": MAIN.replace(">= x", ">= 0")}
    assert names(change(edits, names=("Mapped",))) == ["Grows", "Mapped"]
    assert names(change(edits, everything=True)) == ["Grows", "Cited", "Mapped"]
    assert "Did you mean Grows" in change(edits, names=("Grow",)).findings[0].message


def test_a_new_lemma_needs_a_requirement_only_where_the_team_writes_them(change):
    added = {"new.dfy": "lemma Fresh(n: nat) ensures n + 1 > 0 { }\n"}

    assert [finding.name for finding in change(added).findings] == ["Fresh"]
    assert change(added, base={"lib.dfy": LIB}).findings == []
