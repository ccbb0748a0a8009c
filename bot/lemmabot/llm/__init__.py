"""Ask a language model, within a budget, and never twice for the same thing.

Importing this package does not import the vendor's SDK, which takes seconds: the first request
that misses the cache does.
"""

from lemmabot.llm.budget import Allowance, Ledger, OverBudget
from lemmabot.llm.conversation import Round, Tool, ToolCall, ToolResult, Turn
from lemmabot.llm.messages import (
    DEFAULT_BASE_URL,
    Effort,
    Endpoint,
    Failure,
    Problem,
    Prompt,
    Provider,
    Reply,
)
from lemmabot.llm.model import Model, check_access, load_sdk
from lemmabot.llm.prices import Price

__all__ = [
    "DEFAULT_BASE_URL",
    "Allowance",
    "Effort",
    "Endpoint",
    "Failure",
    "Ledger",
    "Model",
    "OverBudget",
    "Price",
    "Problem",
    "Prompt",
    "Provider",
    "Reply",
    "Round",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Turn",
    "check_access",
    "load_sdk",
]
