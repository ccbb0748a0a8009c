"""The row that gives lemmabot ten times the input, in shapes that invite quadratic work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from benchmarks.harness import commit_all
from benchmarks.plain import write_files
from benchmarks.speed_tools import Bench, Figure, Timed, ratio, run_lemmabot

_SILENT_DAFNY = """\
#!/bin/sh
case "$1" in
  *version) echo 'Dafny 2.3.0' ;;
  *) echo 'Dafny program verifier finished with 0 verified, 0 errors' ;;
esac
"""
"""It proves nothing, at once. The real one would take most of the time, and hide lemmabot's."""


@dataclass(frozen=True)
class Work:
    change: Mapping[str, str]
    base: Mapping[str, str] = field(default_factory=dict)
    arguments: Sequence[str] = ("check", "--base", "HEAD")


def _layer(name: str, value: str, includes: Sequence[str] = ()) -> dict[str, str]:
    lines = [f'include "{each}.dfy"' for each in includes]
    return {f"{name}.dfy": "\n".join([*lines, f"function {name}(n: int): int {{ {value} }}\n"])}


def _chain(size: int) -> Work:
    base = _layer("Layer0", "n")
    for level in range(size - 1):
        base |= _layer(f"Layer{level + 1}", f"Layer{level}(n)", [f"Layer{level}"])
    return Work(_layer("Layer0", "2 * n"), base)


def _star(size: int) -> Work:
    base = _layer("Middle", "n", [f"Low{number}" for number in range(size)])
    for number in range(size):
        base |= _layer(f"Low{number}", "n") | _layer(f"High{number}", "Middle(n)", ["Middle"])
    return Work(_layer("Low0", "2 * n"), base)


def _assumptions(size: int) -> Work:
    cases = (f"  if n == {number} {{ assume false; }}" for number in range(size))
    return Work({"cases.dfy": "\n".join(["method Cases(n: int) {", *cases, "}\n"])})


def _targets(size: int) -> Work:
    methods = (f"method Add{k}(n: int) returns (r: int) ensures r == n + {k}" for k in range(size))
    return Work({"sums.dfy": "\n".join(methods)}, {}, ("synthesize", "sums.dfy", "--no-model"))


_SHAPES: dict[str, tuple[Callable[[int], Work], int]] = {
    "a chain of includes": (_chain, 60),
    "a star of includes": (_star, 45),
    "assumptions": (_assumptions, 300),
    "missing bodies": (_targets, 20),
}


def ten_times_the_input(bench: Bench) -> Iterator[Figure]:
    """Ten times the input, with a stub for Dafny"""
    for title, (shape, size) in _SHAPES.items():
        small, large = (_measure(bench, shape(bench.scaled(size) * by)) for by in (1, 10))
        time = ratio(12, large.cost.clock, small.cost.clock)
        memory = ratio(12, large.peak_mb, small.peak_mb, "MB")
        yield from (replace(each, measured=f"{title}: {each.measured}") for each in (time, memory))


def _measure(bench: Bench, work: Work) -> Timed:
    repository, dafny = bench.new_folder(), bench.new_folder() / "dafny"
    dafny.write_text(_SILENT_DAFNY)
    dafny.chmod(0o755)
    write_files(repository, work.base)
    commit_all(repository)
    write_files(repository, work.change)
    settings = {"LEMMABOT_DAFNY": str(dafny), "LEMMABOT_SANDBOX": "off"}
    return run_lemmabot(work.arguments, repository, bench.cold() | settings, statuses=(0, 1))
