"""The Dafny files of the stories. They are few and small, so that the cache serves most runs."""

SOUND = """\
lemma Doubling(n: nat)
  ensures n + n >= n
{
  assert n >= 0;
}
"""
BROKEN = SOUND.replace("n >= n", "n > n")

# A tactic writes this body.
MAX = """\
method Max(a: int, b: int) returns (m: int)
  ensures m >= a && m >= b
  ensures m == a || m == b
"""

# No tactic even attempts a square root. So the target reaches the model at once, with the same
# prompt every time, or else gets its skeleton.
RIDDLE = """\
method Riddle(n: int) returns (a: int, b: int)
  ensures a * a == 10201 * n * n && b * b == 10609 * n * n
"""


def riddle_reply(a, b):
    """A model's reply."""
    return f"```dafny\n{RIDDLE}{{\n  a, b := {a} * n, {b} * n;\n}}\n```"


RIDDLE_SOLVED = riddle_reply(101, 103)

ASSUMED = """\
lemma Trusted(n: nat)
  ensures n < 100
{
  assume {:axiom} n < 100;
}
"""

# No probe objects to this one: only a model can tell whether it says its requirement.
CLAIM = """\
function Fee(n: int): int { 2 * n }

// Requirement: A larger order costs more.
lemma FeeGrows(n: int)
  ensures Fee(n + 1) > Fee(n)
{
}
"""

# A probe disputes this one: the result's type alone makes it true.
WEAK_CLAIM = """\
function Count(votes: seq<int>): nat { |votes| }

// Requirement: Adding a ballot never lowers a tally.
lemma Monotone(votes: seq<int>, vote: int)
  ensures Count(votes + [vote]) >= 0
{
}
"""
STRONG_CLAIM = WEAK_CLAIM.replace(">= 0", ">= Count(votes)")

PROSE = {"README.md": "Nothing to prove here.\n"}
