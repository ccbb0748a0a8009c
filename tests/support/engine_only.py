"""Importing this makes the service's packages unimportable, as if they were not installed.

`python -m pytest -p tests.support.engine_only` then runs only the engine's tests.
"""

import sys

SERVICE_PACKAGES = (
    *("dbos", "graphql", "jwt", "prometheus_client", "psycopg", "sqlalchemy"),
    *("starlette", "structlog", "unidiff", "uvicorn"),
)

sys.modules.update(dict.fromkeys(SERVICE_PACKAGES))
