"""Run `lemmabot check` once for each line of input, without starting Python each time.

This runs as a script beside whichever lemmabot is under test, so it imports no benchmark. Each
check gets a forked process, and shares nothing with the others but the cache on disk.
"""

import os
import sys
from importlib import import_module

if __name__ == "__main__":
    for module in ("lemmabot.cli.commands.check", "lemmabot.proofs"):
        import_module(module)
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(os.open(line.strip(), os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
            import_module("lemmabot.cli").main(["check", "--base", "HEAD", "--json"])
            sys.exit()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
