import pytest

from lemmabot.cache import MemoryCache
from lemmabot.claims import check_claims
from lemmabot.config import Config
from lemmabot.results import ClaimsRequest
from lemmabot.tree import FileSelection
from tests.support.dafny import write_tree


@pytest.fixture
def check(tmp_path, verifier):
    """Checks these files' claims. Calls in one test share a cache, as runs on a repository do."""
    cache = MemoryCache()

    async def run(files, model=None, prove=None, config=None):
        files = {"main.dfy": files} if isinstance(files, str | bytes) else files
        scope = FileSelection(write_tree(tmp_path, files), tuple(files))
        config = config or Config()
        return await check_claims(scope, config, verifier, cache, model, ClaimsRequest(), prove)

    return run
