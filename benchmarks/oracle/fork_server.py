"""Run `lemmabot check` once for each line of input, without starting Python each time.

This runs as a script beside whichever lemmabot is under test, so it imports no benchmark. Each
check gets a forked process, and shares nothing with the others but the cache on disk.
"""

import os
import sys
from importlib import import_module
from unittest.mock import AsyncMock

# These steps follow verification, only add findings, and start most of the runs of Dafny.
# A name that the lemmabot under test lacks costs only time.
_LATER_STEPS = ("explain_breakage", "cost_notes", "probe_guarantees", "_examine_contracts")

if __name__ == "__main__":
    import_module("lemmabot.cli.commands.check")
    steps = vars(import_module("lemmabot.proofs.check"))
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            if line.strip() != "whole":
                steps.update({name: AsyncMock(return_value=[]) for name in _LATER_STEPS})
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
            import_module("lemmabot.cli").main(["check", "--base", "HEAD", "--json"])
            sys.exit()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
