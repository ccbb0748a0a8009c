import pytest

from lemmabot.tree import MAX_FILE_BYTES, UnreadableFile
from tests.support.dafny import write_tree


def test_an_overlay_adds_replaces_and_hides_without_touching_the_disk(tmp_path):
    tree = write_tree(tmp_path, {"a": "1", "sub/b": "2", ".git/config": ""})
    other = tree.with_files({"a": None, "sub/b": b"3", "c": b"4"})
    assert {path: other.read(path) for path in other.paths} == {"c": b"4", "sub/b": b"3"}
    assert {path: tree.read(path) for path in tree.paths} == {"a": b"1", "sub/b": b"2"}


@pytest.mark.parametrize("path", ["../outside.dfy", "link.dfy", "folder/outside.dfy"])
def test_a_path_or_link_that_leaves_the_checkout_is_refused(tmp_path, path):
    (tmp_path / "outside.dfy").write_text("private")
    tree = write_tree(tmp_path / "checkout", {"a.dfy": ""})
    (tree.root / "link.dfy").symlink_to("../outside.dfy")
    (tree.root / "folder").symlink_to("..")
    with pytest.raises(UnreadableFile, match="leads outside the checkout"):
        tree.read(path)


def test_a_file_past_the_limit_is_refused(tmp_path):
    tree = write_tree(tmp_path, {"big.dfy": b" " * (MAX_FILE_BYTES + 1)})
    with pytest.raises(UnreadableFile, match="larger than the limit of 4 MiB"):
        tree.read("big.dfy")
