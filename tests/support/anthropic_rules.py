"""The requests that Anthropic's Messages API answers with 400."""

MODELS = {
    "claude-haiku-5-5": 128_000,
    "claude-sonnet-5-5": 128_000,
    "claude-sonnet-5-6": 128_000,
    "claude-opus-5-5": 128_000,
    "claude-opus-5-6": 128_000,
    "claude-fable-5-2": 128_000,
    "claude-mythos-5-2": 128_000,
    "claude-haiku-4-5": 64_000,
}
"""Each model with the most output that it allows."""

FIELDS = {
    "model",
    "max_tokens",
    "messages",
    "system",
    "stream",
    "output_config",
    "metadata",
    "tools",
}
THINKING = {"type": "thinking", "thinking": "", "signature": "c2ln"}
BLOCK_FIELDS = {
    "text": {"type", "text", "cache_control"},
    "thinking": set(THINKING),
    "tool_use": {"type", "id", "name", "input"},
    "tool_result": {"type", "tool_use_id", "content", "is_error"},
}
EFFORTS = {"low", "medium", "high", "xhigh", "max"}
SCHEMA_KEYWORDS = {
    *("type", "title", "description", "default", "enum", "const", "format", "pattern"),
    *("properties", "required", "additionalProperties", "items", "minItems"),
    *("anyOf", "allOf", "$ref", "$defs"),
}


def violation(headers, body):
    """The first thing wrong with a request, or None."""
    return next(_violations(headers, body), None)


def _violations(headers, body):
    if "anthropic-version" not in headers:
        yield "anthropic-version: header is required"
    for name in body.keys() - FIELDS:
        yield f"{name}: not accepted by this model"
    if body.get("stream") is not True:
        yield "stream: this stand-in only streams"
    if not 1 <= body.get("max_tokens", 0) <= MODELS[body["model"]]:
        yield "max_tokens: out of range"
    if not body["messages"] or body["messages"][-1]["role"] != "user":
        yield "messages: the conversation must end with a user message"
    yield from _content_violations(text_blocks(body))
    yield from _tool_violations(body)

    output = body.get("output_config", {})
    if output.get("effort", "low") not in EFFORTS:
        yield "output_config.effort: unknown level"
    if "effort" in output and body["model"] == "claude-haiku-4-5":
        yield "output_config.effort: not supported by this model"
    if "format" in output:
        yield from _schema_violations(output["format"]["schema"])


def text_blocks(body):
    """All the text of a request. A tool's result counts as a block of text."""
    parts = [body.get("system", []), *(m["content"] for m in body["messages"])]
    blocks = [b for part in parts for b in ([{"text": part}] if isinstance(part, str) else part)]
    return [
        {"text": b["content"]} if "content" in b else b
        for b in blocks
        if {"text", "content"} & b.keys()
    ]


def _tool_violations(body):
    for tool in body.get("tools", []):
        if tool["input_schema"].get("type") != "object" or not tool["description"]:
            yield "tools: each needs a description, and an object as its input"
    for said, told in zip(body["messages"][1::2], body["messages"][2::2], strict=True):
        if (said["role"], told["role"]) != ("assistant", "user"):
            yield "messages: roles must alternate"
        if said["content"][0] != THINKING:
            yield "messages: thinking blocks must come back unchanged"
        if any(b.keys() - BLOCK_FIELDS[b["type"]] for b in (*said["content"], *told["content"])):
            yield "messages: extra inputs are not permitted"
        calls = [block["id"] for block in said["content"] if block["type"] == "tool_use"]
        if [block.get("tool_use_id") for block in told["content"][: len(calls)]] != calls:
            yield "messages: each tool_use needs a tool_result at the start of the next message"


def _content_violations(blocks):
    if any(not block["text"].strip() for block in blocks):
        yield "messages: text content blocks must contain non-whitespace text"
    if any("\ud800" <= char <= "\udfff" for block in blocks for char in block["text"]):
        yield "The request body is not valid JSON: lone surrogate"
    if sum("cache_control" in block for block in blocks) > 4:
        yield "A maximum of 4 blocks with cache_control may be provided"


def _schema_violations(root):
    definitions = root.get("$defs", {})
    nodes = [node for start in (root, *definitions.values()) for node in _nodes(start)]
    for node in nodes:
        for keyword in node.keys() - SCHEMA_KEYWORDS:
            yield f"schema: {keyword} is not supported"
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "schema: additionalProperties must be false"
        if node.get("minItems", 0) > 1:
            yield "schema: minItems must be 0 or 1"
    if sum(len(n.get("properties", {}).keys() - set(n.get("required", []))) for n in nodes) > 24:
        yield "schema: too many optional fields"
    if sum("anyOf" in node for node in nodes) > 16:
        yield "schema: too many union-typed fields"
    if _recursive(root, definitions, ()):
        yield "schema: recursion is not supported"


def _nodes(node):
    yield node
    children = [
        *node.get("properties", {}).values(),
        *node.get("anyOf", []),
        *node.get("allOf", []),
    ]
    for child in [*children, *([node["items"]] if "items" in node else [])]:
        yield from _nodes(child)


def _recursive(start, definitions, path):
    names = [node["$ref"].rsplit("/", 1)[-1] for node in _nodes(start) if "$ref" in node]
    return any(
        name in path or _recursive(definitions[name], definitions, (*path, name)) for name in names
    )
