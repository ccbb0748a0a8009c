"""Try the operator's settings for `lemmabot doctor`, without disturbing a running service.

Each function gives a sentence, or raises LemmabotError with what to do.
"""

from lemmabot.errors import LemmabotError
from lemmabot.github.api import client as github
from lemmabot.github.api.app import declared_manifest
from lemmabot.service.settings import OperatorSettings
from lemmabot.service.storage.database import connect, explained, prepare_data_folder, read_format

_ACCESS = (None, "read", "write", "admin")
_SENT_UNASKED = {"check_run", "check_suite"}  # they come with the permission to write checks


def describe_limits(settings: OperatorSettings) -> str:
    accounts = ", ".join(sorted(settings.accounts)) or "every account that installs it"
    daily = settings.max_usd_per_day
    per_day = "with no daily cap" if daily is None else f"and ${daily:g} a day"
    return (
        f"It serves {accounts}, and spends at most "
        f"${settings.max_usd_per_pull_request:g} a pull request, {per_day}."
    )


async def examine_storage(settings: OperatorSettings) -> str:
    prepare_data_folder(settings)
    with connect(settings) as database, explained(database):
        version = await database.transact(read_format)
    kind = "PostgreSQL" if database.is_shared else "SQLite"
    state = "is new" if version is None else f"has format {version}"
    return f"{settings.data_dir} can be written, and the {kind} database {state}."


async def examine_registration(settings: OperatorSettings) -> str:
    try:
        async with github.connect(settings.app()) as client:
            app = await client.get("/app")
    except LemmabotError as error:
        raise LemmabotError(
            f"{error}\nCheck LEMMABOT_APP_ID, the private key, LEMMABOT_GITHUB_URL and the clock."
        ) from None
    manifest = declared_manifest()
    granted, events = app.get("permissions") or {}, {*(app.get("events") or ()), *_SENT_UNASKED}
    missing = [
        f"the permission {name}: {access}"
        for name, access in manifest["default_permissions"].items()
        if _ACCESS.index(granted.get(name)) < _ACCESS.index(access)
    ]
    missing += [f"the event {name}" for name in manifest["default_events"] if name not in events]
    if missing:
        raise LemmabotError(
            f"{app['slug']} lacks {', '.join(missing)}. Add that on the App's settings page."
        )
    return f"{settings.github_url} knows it as {app['slug']}, with all the access that it needs."
