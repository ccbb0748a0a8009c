"""What differs between Dafny 4 and Debian's 2.3. Other code asks a `Backend`, and not the version.

How the two spell a program is in `dialect`, and how each is run and read in `dafny4` and `dafny2`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run import dafny2, dafny4
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.run.output import RunRequest, Transcript
from lemmabot.dafny.run.result import Run
from lemmabot.dafny.run.toolchain import Toolchain


@dataclass(frozen=True)
class Backend:
    """The defaults describe Dafny 4."""

    arguments: Callable[[Toolchain, Program, RunRequest], list[str]]
    """The arguments that decide the verdict. A person can repeat the run with these alone."""
    reporting_arguments: Callable[[Toolchain, RunRequest], list[str]]
    read: Callable[[Transcript, Program, RunRequest], Run]
    solver_flag: str = "--solver-path="
    has_dafny4_syntax: bool = True
    has_standard_library: bool = True
    takes_cores: bool = True
    has_separate_queries: bool = True
    """Each query can be answered without those before it, so the solver cache can serve it."""
    checks_definite_assignment: bool = True
    assumes_unused_promises: bool = False
    """The solver gets the contract of a function without parameters even where nothing calls it."""

    def dialect(self, program: Program) -> Dialect:
        is_old = str(program.options.get("function-syntax")) in ("3", "experimentalDefaultGhost")
        return Dialect(is_old or not self.has_dafny4_syntax, self.has_dafny4_syntax)


DAFNY_4 = Backend(dafny4.arguments, dafny4.reporting_arguments, dafny4.read)
DAFNY_2 = Backend(
    dafny2.arguments,
    dafny2.reporting_arguments,
    dafny2.read,
    solver_flag="/z3exe:",
    has_dafny4_syntax=False,
    has_standard_library=False,
    takes_cores=False,
    has_separate_queries=False,
    checks_definite_assignment=False,
    assumes_unused_promises=True,
)


def backend_of(toolchain: Toolchain) -> Backend:
    return DAFNY_2 if toolchain.is_legacy else DAFNY_4
