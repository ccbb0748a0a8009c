import pytest

from lemmabot.cache import FolderCache, MemoryCache, recall, remember
from lemmabot.errors import LemmabotError
from lemmabot.findings import Location


async def stored_entry(folder):
    await FolderCache(folder).put("kind", "../key", {"a": ["\udce9"]})
    (entry,) = (folder / "kind").iterdir()
    return entry


async def test_a_value_outlives_its_process_in_a_versioned_file(tmp_path):
    entry = await stored_entry(tmp_path)
    assert entry.read_text() == '{"format": 1, "value": {"a": ["\\udce9"]}}'
    assert await FolderCache(tmp_path).get("kind", "../key") == {"a": ["\udce9"]}


async def test_a_damaged_entry_is_a_miss(tmp_path):
    (await stored_entry(tmp_path)).write_text('{"format": 1, "val')
    assert await FolderCache(tmp_path).get("kind", "../key") is None


async def test_a_write_that_fails_leaves_no_draft(tmp_path):
    entry = await stored_entry(tmp_path)
    entry.unlink()
    entry.mkdir()

    assert await stored_entry(tmp_path) == entry


async def test_a_newer_format_is_refused_by_name(tmp_path):
    (await stored_entry(tmp_path)).write_text('{"format": 2, "value": 0}')
    with pytest.raises(LemmabotError, match="has format 2, and this lemmabot reads format 1"):
        await FolderCache(tmp_path).get("kind", "../key")


@pytest.mark.parametrize("stored", [None, {"damaged": 1}, {"file": "a", "line": "x"}, "text", [1]])
async def test_a_typed_value_comes_back_and_one_of_another_shape_is_a_miss(stored):
    cache, place = MemoryCache(), Location("a.dfy", 1, 2, "caf\udce9")
    await remember(cache, "kind", "whole", place)
    await cache.put("kind", "other", stored)

    assert await recall(cache, "kind", "whole", Location) == place
    assert await recall(cache, "kind", "other", Location) is None
