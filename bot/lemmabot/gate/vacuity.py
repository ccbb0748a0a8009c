"""Ask whether a proof says nothing: every body meets the contract, or it rests on a falsehood."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.errors import LemmabotError
from lemmabot.gate.answer import Admission, Refusal, Status
from lemmabot.probes.runner import Prober
from lemmabot.probes.smoke import smoke_test
from lemmabot.probes.vacuity import probe_vacuity


async def vacuous_among(
    verifier: Verifier, program: Program, targets: Sequence[Declaration], *, ask_all: bool = False
) -> list[Declaration]:
    """Return the targets whose contracts every body meets.

    Raises LemmabotError if that is unknown, since no body may then be called verified.
    """
    found = await probe_vacuity(Prober(verifier), program, targets, ask_all=ask_all)
    for target, each in found.items():
        if each.is_found is Decision.UNKNOWN:
            name = target.qualified_name
            raise LemmabotError(
                f"{name} could not be probed for a contradiction: {each.why_unknown}"
            )
    return [target for target, each in found.items() if each.is_found is Decision.YES]


async def smoke_tested(
    verifier: Verifier,
    admissions: Mapping[str, Admission],
    written: Mapping[str, Sequence[Declaration]],
    *,
    always_ask: bool,
) -> dict[str, Admission]:
    """Refuse the accepted answers that fail the smoke test. `written` has what each one wrote."""
    judged = dict(admissions)
    accepted = {name: one for name, one in admissions.items() if one.status is Status.ACCEPTED}
    if not accepted:
        return judged
    program = next(iter(accepted.values())).program
    tested = list(dict.fromkeys(d for name in accepted for d in written[name]))
    prober = Prober(verifier, verifier.cache)
    found = await smoke_test(prober, program, tested, always_ask=always_ask)
    for name, admission in accepted.items():
        own = {d: f"{d.qualified_name}: {found[d].message}" for d in written[name] if d in found}
        failed = (d for d in own if found[d].contradiction.is_found is Decision.YES)
        if refusals := tuple(Refusal(own[d], d.line) for d in failed):
            judged[name] = replace(
                admission, status=Status.REFUSED, refusals=refusals, is_contradictory=True
            )
        else:
            judged[name] = replace(admission, rests_on=(*admission.rests_on, *own.values()))
    return judged
