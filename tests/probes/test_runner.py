"""Each probe gets an answer of its own, whatever is wrong with the others."""

from lemmabot.probes.runner import PREFIX, ProbeOutcome, Prober
from lemmabot.probes.sharing import ProbeProgram, merged_program
from tests.support.dafny import program_of

PROBES = {
    "True": ("(x: nat) ensures x >= 0 {}", ProbeOutcome.PROVED),
    "False": ("(x: int) ensures x >= 0 {}", ProbeOutcome.NOT_PROVED),
    "Undefined": ("(s: seq<int>) ensures s[0] == s[0] {}", ProbeOutcome.ILL_FORMED),
    "UndefinedAndFalse": ("(x: int) ensures 1 / x == 7 {}", ProbeOutcome.ILL_FORMED),
    "BodilessUndefined": ("(x: int) ensures 1 / x == 7", ProbeOutcome.ILL_FORMED),
    "Bodiless": ("(x: int) requires x > 0 ensures 1 / x <= 1", ProbeOutcome.NOT_PROVED),
    "IllTyped": ("(x: int) ensures x {}", ProbeOutcome.REJECTED),
}


def build(batch):
    text = "\n".join(f"lemma {PREFIX}{name}{PROBES[name][0]}" for name in batch)
    return program_of(text), [PREFIX + name for name in batch]


async def test_an_ill_formed_or_refused_probe_proves_nothing_and_says_why(fresh_verifier):
    prober = Prober(fresh_verifier)

    results = await prober.results(list(PROBES), build)

    outcomes = {name.removeprefix(PREFIX): found.outcome for name, found in results.items()}
    assert outcomes == {name: outcome for name, (_, outcome) in PROBES.items()}
    assert "index out of range" in results[f"{PREFIX}Undefined"].reason
    decisions = await prober.decide(list(PROBES), build)
    answers = [decisions[PREFIX + name].value for name in ("True", "False", "IllTyped")]
    assert answers == ["yes", "no", "unknown"]
    assert fresh_verifier.runs_started == 2


async def test_an_error_outside_the_probes_is_found_by_halving(verifier):
    def with_a_broken_definition(batch):
        program, names = build(batch)
        extra = "\nconst broken: int := true" if "False" in batch else ""
        return program_of(program.source.text + extra), names

    results = await Prober(verifier).results(["True", "False"], with_a_broken_definition)

    assert [found.outcome for found in results.values()] == ["proved", "rejected"]


def test_a_shared_run_leaves_out_the_files_that_its_probes_cannot_see():
    asking = f"module Main {{ import Used lemma {PREFIX}() {{}} }}"
    program = program_of(asking, used="module Used {}", other="module Other {}")

    merged, _ = merged_program([ProbeProgram(program, [f"Main.{PREFIX}"])])

    assert "module Used" in merged.source.text
    assert "module Other" not in merged.source.text
