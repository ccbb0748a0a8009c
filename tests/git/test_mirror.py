"""What a pull request's commits hold is what is verified, whatever else they contain."""

import asyncio
from pathlib import Path

import pytest

from lemmabot.git.mirror import Mirror, same_host_url
from lemmabot.git.process import Remote
from lemmabot.git.snapshot import scope_between
from lemmabot.tree import MAX_FILE_BYTES, UnreadableFile


@pytest.fixture
def mirror(checkout, tmp_path):
    return Mirror(tmp_path / "mirror", Remote(checkout.root.as_uri(), "a-made-up-token"))


async def tree_at(mirror, commit):
    await mirror.fetch(commit, "main")
    return (await mirror.snapshot(commit)).tree()


async def test_attributes_neither_hide_nor_alter_a_file(checkout, mirror):
    text = b"// $Format:%H$ $Id$\nlemma L() ensures false {}\n"
    base = checkout.commit({"a.dfy": b"// old\n"})
    attributes = "*.dfy export-ignore export-subst ident -diff eol=crlf filter=unknown"
    head = checkout.commit({"a.dfy": text, ".gitattributes": attributes})

    scope = scope_between(await tree_at(mirror, base), await tree_at(mirror, head))

    assert (scope.paths, scope.head.read("a.dfy")) == (("a.dfy",), text)
    assert b"+lemma L() ensures false {}" in await mirror.diff(base, head, "a.dfy")


async def test_odd_names_are_all_seen(checkout, mirror):
    names = ['é "q".dfy', "x b/y.dfy", "-rf.dfy", ":(glob)*.dfy", "UPPER.DFY", "line\nbreak.dfy"]

    tree = await tree_at(mirror, checkout.commit(dict.fromkeys(names, "// text")))

    assert sorted(tree.paths) == sorted(names)


async def test_links_are_followed_inside_the_repository_and_nowhere_else(checkout, mirror):
    links = {
        "inside.dfy": "real/a.dfy",
        "folder": "real",
        "up.dfy": "../x.dfy",
        "loop.dfy": "loop.dfy",
    }
    files = {"real/a.dfy": "// a"} | {name: Path(target) for name, target in links.items()}

    tree = await tree_at(mirror, checkout.commit(files))

    assert tree.read("inside.dfy") == tree.read("folder/a.dfy") == b"// a"
    for name in ("up.dfy", "loop.dfy"):
        with pytest.raises(UnreadableFile, match="outside the checkout"):
            tree.read(name)


async def test_editing_what_a_link_leads_to_changes_the_link_too(checkout, mirror):
    base = checkout.commit({"notes.txt": "// one", "a.dfy": Path("notes.txt")})
    head = checkout.commit({"notes.txt": "// two"})

    scope = scope_between(await tree_at(mirror, base), await tree_at(mirror, head))

    assert scope.paths == ("a.dfy",)


async def test_a_file_past_the_limit_is_still_seen_to_change(checkout, mirror):
    base, head = (checkout.commit({"a.dfy": byte * (MAX_FILE_BYTES + 1)}) for byte in (b"a", b"b"))

    scope = scope_between(await tree_at(mirror, base), await tree_at(mirror, head))

    assert scope.paths == ("a.dfy",)
    with pytest.raises(UnreadableFile, match="larger than the limit"):
        scope.head.read("a.dfy")


async def test_jobs_can_share_a_mirror_and_the_token_never_reaches_it(checkout, mirror):
    commits = [checkout.commit({"a.dfy": f"// {number}"}) for number in range(3)]

    tips = await asyncio.gather(*(mirror.fetch(commit, "main") for commit in commits))

    assert tips == [commits[-1]] * 3
    stored = [path.read_bytes() for path in mirror.folder.rglob("*") if path.is_file()]
    assert not any(b"made-up-token" in content for content in stored)


@pytest.mark.parametrize("content", [b"// new\n", b"// new\r\n", "// é".encode("utf-16")])
async def test_a_patch_gives_exactly_the_bytes(checkout, mirror, content):
    head = checkout.commit({"a b.dfy": b"// old\n"})
    await mirror.fetch(head, "main")

    checkout.git("apply", stdin=await mirror.patch(head, {"a b.dfy": content}))

    assert (checkout.root / "a b.dfy").read_bytes() == content


@pytest.mark.parametrize(
    ("written", "fetched"),
    [
        ("../lib.git", "https://hub.invalid/acme/lib.git"),
        ("git@hub.invalid:other/lib.git", "https://hub.invalid/other/lib.git"),
        ("http://hub.invalid:81/other/lib", "https://hub.invalid/other/lib"),
        ("https://elsewhere.invalid/other/lib", None),
        ("https://hub.invalid@elsewhere.invalid/other/lib", None),
        ("file:///other/lib", None),
        ("/other/lib", None),
        ("ext::command", None),
    ],
)
def test_submodules_come_only_from_the_same_host(written, fetched):
    assert same_host_url(written, "https://hub.invalid/acme/app.git") == fetched
