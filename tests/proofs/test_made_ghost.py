"""What compiled code can no longer use is reported, though no contract changed."""

import asyncio

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.config import Config
from lemmabot.dafny.run.toolchain import Installations, Toolchain
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.change import read_change
from lemmabot.proofs.made_ghost import made_ghost
from tests.support.proofs import change, check, summary, weight_of

F = "function F(x: int): int { x }"
OLD_SYNTAX = '[options]\nfunction-syntax = "3"'
NOTED = ["contract-change noted"]


def weights(base, edits, version=(4, 11, 0)):
    verifier = Verifier(Installations(), MemoryCache(), toolchains=[Toolchain("dafny", version)])
    history = read_change(select(change(base, edits), Config()))
    programs = {declaration: each.program for declaration, each in history.subjects.items()}
    return [weight_of(each) for each in asyncio.run(made_ghost(verifier, programs, history))]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (F, f"ghost {F}", NOTED),
        ("const K := 1", "ghost const K := 1", NOTED),
        ("class C { var n: int }", "class C { ghost var n: int }", NOTED),
        (f"{F} predicate P() {{ true }}", f"ghost {F} ghost predicate P() {{ true }}", NOTED),
        (f"ghost {F}", F, []),
        (f"ghost {F}", f"ghost opaque {F}", []),
        ("", f"ghost {F}", []),
        (
            f"module M {{ {F} }}",
            f'module {{:options "-functionSyntax:3"}} M {{ {F} }}',
            ["assumption to accept"],
        ),
    ],
)
def test_only_what_was_compiled_is_reported(before, after, expected):
    assert weights({"a.dfy": before}, {"a.dfy": after}) == expected


def test_each_commit_is_read_in_its_own_syntax():
    compiled = F.replace("function", "function method")
    migrated = {"dfyconfig.toml": "", "a.dfy": f"ghost {F}"}

    assert weights({"dfyconfig.toml": OLD_SYNTAX, "a.dfy": F}, migrated) == []
    assert weights({"dfyconfig.toml": OLD_SYNTAX, "a.dfy": compiled}, migrated) == NOTED
    assert weights({"a.dfy": compiled}, {"a.dfy": F}, version=(2, 3, 0)) == NOTED


@pytest.mark.dafny4
async def test_the_check_notes_a_function_that_became_ghost(verifier):
    result = await check(verifier, {"a.dfy": F}, {"a.dfy": f"ghost {F}"})

    assert summary(result) == [("F", *NOTED)]
