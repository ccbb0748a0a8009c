"""What differs between Anthropic, Bedrock, Vertex and Foundry: clients, model IDs and advice."""

import re
from importlib.util import find_spec
from typing import Any

import anthropic

from lemmabot.llm.messages import Endpoint, Provider

Client = (
    anthropic.AsyncAnthropic
    | anthropic.AsyncAnthropicBedrock
    | anthropic.AsyncAnthropicBedrockMantle
    | anthropic.AsyncAnthropicVertex
)

# An ARN, an inference profile or a versioned ID: only Bedrock's older API takes these.
_INVOKE_MODEL_ID = re.compile(r"^arn:|^[a-z-]+\.anthropic\.|-v\d+(:\d+)?$")
_INFERENCE_PROFILE = re.compile(r"^(arn:.*/)?[a-z-]+\.(?=anthropic\.)")
# On Bedrock these models answer 400 to the API version that the SDK states.
_OLDER_ON_BEDROCK = re.compile(r"claude-[a-z]+-4-[0-6]\b|-v\d+(:\d+)?$")

CREDENTIALS = {
    Provider.ANTHROPIC: "ANTHROPIC_API_KEY",
    Provider.BEDROCK: "AWS_BEARER_TOKEN_BEDROCK, or your AWS credentials",
    Provider.VERTEX: "CLOUDSDK_AUTH_ACCESS_TOKEN, or your application default credentials",
    Provider.FOUNDRY: "ANTHROPIC_FOUNDRY_API_KEY",
}
ADDRESSES = {
    Provider.ANTHROPIC: "ANTHROPIC_BASE_URL",
    Provider.BEDROCK: "AWS_REGION",
    Provider.VERTEX: "CLOUD_ML_REGION",
    Provider.FOUNDRY: "ANTHROPIC_FOUNDRY_RESOURCE",
}
UNKNOWN_MODEL = {
    Provider.ANTHROPIC: "is unknown or retired",
    Provider.BEDROCK: "is not offered to this AWS account in this region",
    Provider.VERTEX: "is not enabled for this Google Cloud project in this region",
    Provider.FOUNDRY: "is not the name of a deployment in this Foundry resource",
}


def model_id(endpoint: Endpoint, model: str) -> str:
    """Return what the provider calls a model. An ID in the provider's own form is kept."""
    if endpoint.provider is Provider.BEDROCK and model.startswith("claude-"):
        profile = "global." if uses_invoke_model(endpoint, model) else ""
        return f"{profile}anthropic.{model}"
    if endpoint.provider is Provider.VERTEX:
        return re.sub(r"-(\d{8})$", r"@\1", model)
    return model


def counting_id(endpoint: Endpoint, model: str) -> str:
    """Return the ID under which tokens are counted. Bedrock refuses an inference profile's."""
    return _INFERENCE_PROFILE.sub("", model_id(endpoint, model))


def extra_body(endpoint: Endpoint, model: str) -> dict[str, str]:
    """Return what a request for this model must state in place of the SDK's defaults."""
    is_older = uses_invoke_model(endpoint, model) and _OLDER_ON_BEDROCK.search(model)
    return {"anthropic_version": "bedrock-2023-05-31"} if is_older else {}


def is_regional(endpoint: Endpoint, model: str) -> bool:
    """Return whether requests stay in one geography, which costs a tenth more."""
    if endpoint.provider is Provider.VERTEX:
        return endpoint.region != "global"
    is_on_bedrock = endpoint.provider is Provider.BEDROCK or bool(_INVOKE_MODEL_ID.search(model))
    return is_on_bedrock and "global.anthropic." not in model_id(endpoint, model)


def missing_extra(endpoint: Endpoint, model: str) -> str:
    """Return the name of the optional extra that this request needs and that is not installed."""
    signs_itself, provider = not endpoint.api_key, endpoint.provider
    needed: tuple[str, ...] = ()
    if provider is Provider.VERTEX and signs_itself:
        needed = ("google", "google.auth")
    elif provider is Provider.BEDROCK and signs_itself:
        needed = ("botocore", "boto3")
    elif uses_invoke_model(endpoint, model):
        needed = ("botocore",)
    return "" if all(map(find_spec, needed)) else provider.value


def client_for(endpoint: Endpoint, model: str) -> Client:
    """Return the SDK's client for the provider and, on Bedrock, for the model's API."""
    key, region = endpoint.api_key or None, endpoint.region
    url = endpoint.invoke_url if uses_invoke_model(endpoint, model) else endpoint.base_url
    common: dict[str, Any] = {"base_url": url or None, "max_retries": 0}
    match endpoint.provider:
        case Provider.BEDROCK if uses_invoke_model(endpoint, model):
            return anthropic.AsyncAnthropicBedrock(api_key=key, aws_region=region, **common)
        case Provider.BEDROCK:
            return anthropic.AsyncAnthropicBedrockMantle(api_key=key, aws_region=region, **common)
        case Provider.VERTEX:
            return anthropic.AsyncAnthropicVertex(
                access_token=key, project_id=endpoint.project, region=region, **common
            )
        case Provider.FOUNDRY:
            resource = None if url else endpoint.project
            return anthropic.AsyncAnthropicFoundry(api_key=key, resource=resource, **common)
    return anthropic.AsyncAnthropic(api_key=key, **common)


def uses_invoke_model(endpoint: Endpoint, model: str) -> bool:
    """Return whether a Bedrock request goes to the older InvokeModel API."""
    is_older = _INVOKE_MODEL_ID.search(model) or (endpoint.invoke_url and not endpoint.base_url)
    return endpoint.provider is Provider.BEDROCK and bool(is_older)
