"""Each repository's own cache: in PostgreSQL when workers share one, else in a folder.

Repositories never share entries, since a hit would tell one what another's code says.
"""

import json
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from lemmabot.cache import Cache, FolderCache, content_key
from lemmabot.service.settings import OperatorSettings
from lemmabot.service.storage.database import Database, cache_entries
from lemmabot.service.storage.spending import today


def cache_for(repository_id: int, database: Database, settings: OperatorSettings) -> Cache:
    if database.is_shared:
        return DatabaseCache(database, repository_id)
    return FolderCache(settings.cache_folder / str(repository_id))


@dataclass(frozen=True)
class DatabaseCache:
    database: Database
    repository_id: int

    async def get(self, kind: str, key: str) -> Any | None:
        this_entry = sa.and_(
            *(cache_entries.c[name] == part for name, part in self._address(kind, key).items())
        )

        def read(connection: sa.Connection) -> Any | None:
            entry = connection.execute(cache_entries.select().where(this_entry)).first()
            if entry is None:
                return None
            if entry.last_used < today():
                connection.execute(
                    cache_entries.update().where(this_entry).values(last_used=today())
                )
            return json.loads(entry.value)

        return await self.database.transact(read)

    async def put(self, kind: str, key: str, value: Any) -> None:
        address = self._address(kind, key)
        content = {"value": json.dumps(value), "last_used": today()}
        addition = insert(cache_entries).values(address | content)
        await self.database.execute(
            addition.on_conflict_do_update(index_elements=list(address), set_=content)
        )

    def _address(self, kind: str, key: str) -> dict[str, object]:
        return {"repository": self.repository_id, "kind": kind, "key": content_key(key)}
