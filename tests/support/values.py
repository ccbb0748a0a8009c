"""Findings, claims and operations with defaults, so that a test states only what matters."""

from dataclasses import replace

from lemmabot.findings import (
    Basis,
    Claim,
    ClaimStatus,
    Finding,
    Kind,
    Level,
    Mismatch,
    Operation,
    TargetStatus,
    Weight,
)


def finding(**changes):
    return replace(Finding("f1", Kind.ERROR, Weight.BLOCKS, "Max", "a.dfy", 3, "Wrong."), **changes)


def assumption(**changes):
    return finding(**{"kind": Kind.ASSUMPTION, "weight": Weight.NEEDS_ACCEPTING} | changes)


def claim(**changes):
    confirmed = Claim(
        "c1", "Grows", "a.dfy", 9, "It grows.", ClaimStatus.CONFIRMED, basis=Basis.MODEL
    )
    return replace(confirmed, **changes)


def dispute(**changes):
    return claim(**{"status": ClaimStatus.DISPUTED, "kind": Mismatch.WEAKENED} | changes)


def operation(**changes):
    return replace(
        Operation("o1", "Max", "a.dfy", 3, TargetStatus.VERIFIED, Level.TACTIC, 1), **changes
    )
