"""Where the model is, from the environment."""

from pydantic import TypeAdapter

from lemmabot.cli.variables import parsed, variable
from lemmabot.errors import LemmabotError
from lemmabot.llm import DEFAULT_BASE_URL, Endpoint, Price, Provider

_PROVIDER = "LEMMABOT_MODEL_PROVIDER"
_KEYS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"),
    *("AWS_BEARER_TOKEN_BEDROCK", "CLOUDSDK_AUTH_ACCESS_TOKEN"),
)


def has_key() -> bool:
    """Return whether any provider's key is set. A cloud's own credentials do not count."""
    return any(map(variable, _KEYS))


def read_endpoint() -> Endpoint | None:
    """Return None without a key or a provider: lemmabot then works with the solver alone."""
    provider = parsed(_PROVIDER, TypeAdapter(Provider), Provider.ANTHROPIC)
    if provider is Provider.ANTHROPIC and not variable("ANTHROPIC_API_KEY"):
        return None
    prices = parsed("LEMMABOT_PRICES", TypeAdapter(dict[str, Price]), {})
    match provider:
        case Provider.BEDROCK:
            return Endpoint(
                variable("AWS_BEARER_TOKEN_BEDROCK"),
                _address("ANTHROPIC_BEDROCK_MANTLE_BASE_URL"),
                prices,
                provider,
                region=_required(
                    "AWS_REGION", "AWS_DEFAULT_REGION", what="a region, like us-east-1"
                ),
                invoke_url=_address("ANTHROPIC_BEDROCK_BASE_URL"),
            )
        case Provider.VERTEX:
            return Endpoint(
                variable("CLOUDSDK_AUTH_ACCESS_TOKEN"),
                _address("ANTHROPIC_VERTEX_BASE_URL"),
                prices,
                provider,
                region=_required("CLOUD_ML_REGION", what="a region, like global"),
                project=_required("ANTHROPIC_VERTEX_PROJECT_ID", what="your Google Cloud project"),
            )
        case Provider.FOUNDRY:
            places = ("ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL")
            _required(*places, what="the name of your Foundry resource")
            if all(map(variable, places)):
                raise LemmabotError(f"Both {' and '.join(places)} are set. Unset one.")
            key = _required("ANTHROPIC_FOUNDRY_API_KEY", what="the resource's key")
            return Endpoint(key, _address(places[1]), prices, provider, project=variable(places[0]))
    address = _address("ANTHROPIC_BASE_URL") or DEFAULT_BASE_URL
    return Endpoint(variable("ANTHROPIC_API_KEY"), address, prices)


def _required(*names: str, what: str) -> str:
    if value := next(filter(None, map(variable, names)), ""):
        return value
    raise LemmabotError(
        f"{_PROVIDER} is {variable(_PROVIDER)}, and {names[0]} is not set. Set it to {what}."
    )


def _address(name: str) -> str:
    if (address := variable(name)) and not address.startswith(("https://", "http://")):
        raise LemmabotError(f"{name} should start with https://. Correct it, or unset it.")
    return address
