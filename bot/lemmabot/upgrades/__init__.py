"""Make proofs survive a new Dafny, a new solver or another random seed, by editing proof text."""

from lemmabot.upgrades.cure import Cure
from lemmabot.upgrades.rehearse import rehearse, with_upgrade_report
from lemmabot.upgrades.stabilize import stabilize

__all__ = ["Cure", "rehearse", "stabilize", "with_upgrade_report"]
