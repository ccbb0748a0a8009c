"""A proof that is dear for a plain reason, and a Dafny that behaves as a new release might."""

import re

from tests.support.dafny import toolchains

WIDE = """\
function Wide(n: nat, k: int): int {
  if n == 0 then k else Wide(n - 1, 3 * k) + Wide(n - 1, 3 * k + 1) + Wide(n - 1, 3 * k + 2)
}

"""
DEAR = f"""{WIDE}\
lemma Counted(s: seq<int>, t: seq<int>)
  requires s == [Wide(6, 1)]
  ensures (s + t) + t == s + (t + t)
{{
  // The value does not matter.
  assert |s| == 1;
}}
"""
BETWEEN = 22_000
"""Resource units that are too few for DEAR, and enough once it is cured."""


def is_cured(text):
    """Return whether the text is DEAR with remedies added, and nothing else changed."""
    return text != DEAR == re.sub(r" \{:[^}]*\}|\n  hide Wide;", "", text)


def next_release(folder, *flags):
    """Return a program that is the real Dafny with more flags, under the version 4.99.0."""
    real = toolchains()[0].executable
    program = folder / "next-dafny"
    program.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && {real} "$1" >/dev/null && exec echo 4.99.0\n'
        f'exec {real} "$@" {" ".join(flags)}\n'
    )
    program.chmod(0o755)
    return str(program)
