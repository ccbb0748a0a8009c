"""A stand-in for Dafny 4.11 that answers at once: a proof fails if it says `1 == 2`, or is a probe.

It serves only the test of the service's interleavings, whose verdicts do not depend on a solver.
"""

import re
import sys
from pathlib import Path

DECLARATION = re.compile(r"^(?:lemma|method) *((?:\{:[^}]*\} *)*)(\w+)(.*)", re.MULTILINE)

if "--version" in sys.argv:
    print("4.11.0")
    sys.exit()
rows, errors = ["TestResult.DisplayName,TestResult.Outcome"], 0
for path in (word for word in sys.argv if word.endswith(".dfy") and sys.argv[1] == "verify"):
    text = Path(path).read_text()
    for found in DECLARATION.finditer(text):
        if "verify false" not in found[1]:
            fails = "1 == 2" in found[3] or "lemmabot" in found[2].lower()
            rows.append(f"{found[2]} (correctness),{'Failed' if fails else 'Passed'}")
            if fails:
                errors += 1
                line = text.count("\n", 0, found.start()) + 1
                print(f"{path[2:]}({line},7): Error: a postcondition could not be proved")
Path("lemmabot.out").write_text("\n".join(rows))
print(f"Dafny program verifier finished with {len(rows) - 1 - errors} verified, {errors} errors")
sys.exit(4 if errors else 0)
