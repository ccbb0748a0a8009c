import pytest

from lemmabot.errors import LemmabotError
from lemmabot.github.api.app import App, Urls


@pytest.mark.parametrize(
    ("web", "api", "graphql"),
    [
        ("https://github.com/", "https://api.github.com", "https://api.github.com/graphql"),
        ("https://a.ghe.com", "https://api.a.ghe.com", "https://api.a.ghe.com/graphql"),
        ("https://git.test", "https://git.test/api/v3", "https://git.test/api/graphql"),
    ],
)
def test_the_api_s_addresses_follow_from_the_site_s(web, api, graphql):
    assert Urls.of(web) == Urls(web.rstrip("/"), api, graphql)


def test_an_address_without_a_scheme_is_refused_with_an_example():
    with pytest.raises(LemmabotError, match=r"like https://github\.com"):
        Urls.of("git.test")


def test_a_damaged_key_is_refused_without_being_shown():
    with pytest.raises(LemmabotError, match="not an RSA key") as refusal:
        App("1", "half of a secret", Urls.of())

    assert "secret" not in str(refusal.value)
