"""Check many small contract changes at once. A case is the base, the head and the verdict."""

import re

from lemmabot.findings import Kind, Weight
from tests.support.proofs import case_of, check, side_by_side

SAME, EQUIVALENT, STRONGER, GREW = "no change", "equivalent", "stronger", "type grew"
LOST, UNCOMPARED, REMOVED = "no longer follows", "could not compare", "no longer inherits"
TO_ACCEPT = (LOST, UNCOMPARED, REMOVED)


def edit(text, *swaps):
    """`swaps` are old and new texts in turn, and then the verdict."""
    *pairs, verdict = swaps
    head = text
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in head
        head = head.replace(old, new)
    return text, head, verdict


async def assert_verdicts(verifier, cases):
    """Each case gets its verdict, and needs one acceptance at most. Returns those findings."""
    texts = (side_by_side(cases, side) for side in (0, 1))
    base, head = ({"a.dfy": re.sub(r"Valid_\w+", "Valid", text)} for text in texts)  # Dafny's word

    result = await check(verifier, base, head)

    assert result.breakdowns == ()
    others = [(f.name, f.message) for f in result.findings if f.kind is not Kind.CONTRACT_CHANGE]
    assert not others, others
    found, shown = dict.fromkeys(cases, SAME), {}
    for finding in sorted(result.findings, key=lambda f: f.weight is Weight.NEEDS_ACCEPTING):
        words = (*TO_ACCEPT, EQUIVALENT, STRONGER, GREW)
        verdict = next((word for word in words if word in finding.message), finding.message)
        assert (finding.weight is Weight.NEEDS_ACCEPTING) == (verdict in TO_ACCEPT), finding
        assert finding.good_news == (verdict == STRONGER), finding
        assert found[case_of(finding)] not in TO_ACCEPT, finding
        found[case_of(finding)], shown[case_of(finding)] = verdict, finding
    wrong = [name for name, case in cases.items() if found[name] != case[2]]
    assert not wrong, [(name, shown[name].message if name in shown else SAME) for name in wrong]
    return shown
