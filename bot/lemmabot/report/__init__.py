"""One immutable report, and its forms: terminal text, Markdown, JSON and Actions annotations."""

from lemmabot.report.model import Report

__all__ = ["Report"]
