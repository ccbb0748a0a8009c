import subprocess

import pytest

from lemmabot.github.hunks import commentable_lines


@pytest.mark.parametrize(
    "line",
    [b"plain\n", b"crlf\r\n", b"form\x0cfeed\n", b"lone\rreturn\n", b"caf\xe9\n", b"-- ++ @@\n"],
)
@pytest.mark.parametrize("name", ["a.dfy", 'x b/y "∀".dfy'])
def test_hunks_are_counted_in_git_s_lines_whatever_the_bytes_and_the_name(tmp_path, name, line):
    before = [b"%d " % number + line for number in range(1, 31)]
    after = [*before[:4], b"edited " + line, *before[5:], b"no final newline"]
    old, new = tmp_path / "old", tmp_path / name
    new.parent.mkdir(exist_ok=True)
    old.write_bytes(b"".join(before))
    new.write_bytes(b"".join(after))

    diff = subprocess.run(["git", "diff", "--no-index", "-U3", old, new], capture_output=True)

    assert commentable_lines(diff.stdout) == [range(2, 9), range(28, 32)]


def test_a_diff_without_hunks_has_no_place_for_a_comment():
    assert commentable_lines(b"diff --git a/a.dfy b/b.dfy\nrename from a.dfy\n") == []
