"""Ask Dafny what a contract does not say. No model is involved.

`examine` proves facts about contracts, in two runs a file. `weigh` decides which of them dispute a
requirement, and which are only notes. A probe that fails, or that Dafny refuses, shows nothing.
"""

from lemmabot.claims.probes.disputes import Weakness, weigh
from lemmabot.claims.probes.examine import Examination, examine

__all__ = ["Examination", "Weakness", "examine", "weigh"]
