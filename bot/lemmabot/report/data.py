"""The report as JSON. This is a public format: it may gain fields, and never loses one."""

from dataclasses import asdict
from typing import Any

from lemmabot.findings import Breakage, Claim, Finding, Location, Operation
from lemmabot.report.model import Report
from lemmabot.results import DeclarationCounts, QueryCounts
from lemmabot.text import printable

FORMAT_VERSION = 1


def as_data(report: Report) -> dict[str, Any]:
    proofs = report.proofs
    return {
        "version": FORMAT_VERSION,
        "targets": [_target(operation) for operation in report.operations],
        "claims": [_claim(claim) for claim in report.all_claims],
        "findings": [_finding(finding) for finding in report.findings],
        "warnings": [*map(_location, proofs.warnings if proofs else ())],
        "upgrade": [*map(asdict, proofs.upgrade if proofs else ())],
        "accepted": [
            {
                "id": subject.id,
                "name": subject.name,
                "by": acceptance.by,
                "reason": printable(acceptance.reason),
            }
            for acceptance, subject in report.in_force
        ],
        "checks": {
            name: {"conclusion": verdict.conclusion, "title": verdict.title}
            for name, verdict in report.verdicts.items()
        },
        "breakdowns": [printable(cause) for cause in report.breakdowns],
        "files": list(proofs.files) if proofs else [],
        "declarations": asdict(proofs.declarations if proofs else DeclarationCounts()),
        "queries": asdict(proofs.queries if proofs else QueryCounts()),
        "unchecked": dict(proofs.unchecked) if proofs else {},
        "commands": list(proofs.commands) if proofs else [],
        "toolchains": list(report.toolchains),
        "model_calls": report.usage.calls,
        "cost_usd": round(report.usage.cost_usd, 6),
    }


def _target(operation: Operation) -> dict[str, Any]:
    return {
        "name": operation.name,
        "file": operation.file,
        "line": operation.line,
        "status": operation.status,
        "level": operation.level,
        "iterations": operation.iterations,
        "model_calls": operation.usage.calls,
        "cost_usd": round(operation.usage.cost_usd, 6),
        "seconds": round(operation.seconds, 2),
        "note": printable(operation.note),
        "waits_for": list(operation.waits_for),
    }


def _claim(claim: Claim) -> dict[str, Any]:
    return {
        "id": claim.id,
        "former_ids": [],
        "name": claim.name,
        "file": claim.file,
        "line": claim.line,
        "requirement": printable(claim.requirement),
        "status": claim.status,
        "kind": claim.kind,
        "basis": claim.basis,
        "at_fault": claim.at_fault,
        "corrected_requirement": printable(claim.corrected_requirement),
        "explanation": printable(claim.explanation),
        "reading": printable(claim.reading),
        "evidence": printable(claim.evidence),
        "notes": [printable(note) for note in claim.notes],
        "suggestion": claim.suggestion and printable(claim.suggestion.text),
    }


def _location(place: Location) -> dict[str, Any]:
    return asdict(place) | {"message": printable(place.message)}


def _finding(finding: Finding) -> dict[str, Any]:
    breakage = finding.breakage or Breakage(())
    values = breakage.counterexample
    return {
        "id": finding.id,
        "former_ids": [],
        "kind": finding.kind,
        "weight": finding.weight,
        "name": finding.name,
        "file": finding.file,
        "line": finding.line,
        "column": finding.column,
        "related": [*map(_location, finding.related)],
        "new": finding.new,
        "good_news": finding.good_news,
        "message": printable(finding.message),
        "evidence": printable(finding.evidence),
        "broken_by": list(breakage.edits),
        "broken_by_is_certain": breakage.is_certain,
        "counterexample": None if values is None else {n: printable(text) for n, text in values},
    }
