"""One JSON object a line on standard error, for our records and every library's.

Secrets are removed from the finished line, so that no message or traceback can carry one.
"""

import json
import logging
import re
import sys
from collections.abc import Iterable

import structlog
from dbos import error
from structlog.typing import Processor

REDACTED = "[redacted]"

_SECRET_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9._-]{36,}",
    r"eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9+/=]+",  # "x-access-token:" in base64, as git sends it
    r"eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}",  # a JWT
    r"sk-ant-[\w-]+",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
)
_SHORTEST_SECRET = 8  # blanking a shorter string would mangle ordinary words, and so reveal it


class RedactingFormatter(structlog.stdlib.ProcessorFormatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__(
            foreign_pre_chain=_common_fields(),
            processors=[
                self.remove_processors_meta,
                structlog.processors.format_exc_info,
                structlog.processors.JSONRenderer(),
            ],
        )
        as_logged = (json.dumps(secret)[1:-1] for secret in secrets)
        known = [re.escape(secret) for secret in as_logged if len(secret) >= _SHORTEST_SECRET]
        self._secrets = re.compile("|".join([*known, *_SECRET_SHAPES]))

    def format(self, record: logging.LogRecord) -> str:
        return self._secrets.sub(REDACTED, super().format(record))


def configure_logging(level: str, secrets: Iterable[str]) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(RedactingFormatter(secrets))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("lemmabot").setLevel(level.upper())
    # Whoever started the process on port 0 learns the port from this logger.
    logging.getLogger("lemmabot.service.server").setLevel(logging.INFO)
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *_common_fields(),
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    # DBOS adds a plain-text handler of its own unless it finds one.
    dbos = logging.getLogger("dbos")
    dbos.handlers, dbos.propagate = [handler], False
    dbos.addFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    """Filter out the warning and traceback with which DBOS reports each cancelled job."""
    if record.exc_info:
        return not isinstance(record.exc_info[1], error.DBOSAwaitedWorkflowCancelledError)
    return not record.getMessage().endswith("recorded outcome")


def _common_fields() -> list[Processor]:
    return [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
    ]
