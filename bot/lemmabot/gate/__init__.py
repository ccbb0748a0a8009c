"""The gate: the one way by which a body becomes VERIFIED, whoever wrote it.

Only a body, a finite `decreases`, proof hints and fresh, proved helpers are taken from an answer.
They are spliced into the person's own bytes, the result is lexed and compared again, and then
Dafny must give positive evidence. No text check can catch a bug in Dafny or in its solver.
"""

from lemmabot.gate.admit import admit, examine
from lemmabot.gate.answer import Admission, Answer, Helper, Refusal, Status
from lemmabot.gate.extent import Depth, Extent
from lemmabot.gate.header_diff import needs_repair
from lemmabot.gate.judge_file import judge_answer
from lemmabot.gate.read_answer import read_answer
from lemmabot.gate.splice import splice, splice_all
from lemmabot.gate.vacuity import vacuous_among
from lemmabot.gate.verify import Limits, verify_file

__all__ = [
    "Admission",
    "Answer",
    "Depth",
    "Extent",
    "Helper",
    "Limits",
    "Refusal",
    "Status",
    "admit",
    "examine",
    "judge_answer",
    "needs_repair",
    "read_answer",
    "splice",
    "splice_all",
    "vacuous_among",
    "verify_file",
]
