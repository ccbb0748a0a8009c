"""Who is calling: an App by its JWT, or an installation by a token, and what each may do."""

import secrets
import time
from collections.abc import Mapping

import jwt

from lemmabot.demo.github.records import App, Repo, Token
from lemmabot.demo.github.wire import Refusal, Request, not_found
from lemmabot.demo.github.world import World

TOKEN_SECONDS = 3600
TOKEN_LENGTH = 520
JWT_SECONDS = 600


def new_token_text(app: App) -> str:
    parts = (secrets.token_urlsafe(150) for _ in range(3))
    return f"ghs_{app.id}_{'.'.join(parts)}"[:TOKEN_LENGTH]


def credential(request: Request, *schemes: str) -> str:
    scheme, _, text = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() not in schemes:
        raise Refusal(401, "Requires authentication")
    return text


def app_of(world: World, request: Request) -> App:
    text = credential(request, "bearer")
    try:
        issuer = jwt.decode(text, options={"verify_signature": False}).get("iss")
        app = next((app for app in world.apps if str(issuer) == str(app.id)), None)
        if app is None:
            raise Refusal(404, "Integration not found")
        key = app.key.public_key()
        claims = jwt.decode(text, key, ["RS256"], options={"require": ["exp", "iat"]})
    except jwt.InvalidTokenError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    if claims["exp"] > time.time() + JWT_SECONDS:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
    return app


def token_named(world: World, text: str) -> Token:
    token = world.tokens.get(text)
    if not token or token.expires_at < time.time() or token.installation not in world.installations:
        raise Refusal(401, "Bad credentials")
    if token.installation.suspended:
        raise suspended()
    return token


def token_of(world: World, request: Request) -> Token:
    return token_named(world, credential(request, "bearer", "token"))


def suspended() -> Refusal:
    return Refusal(403, "This installation has been suspended")


def grants(permissions: Mapping[str, str], name: str, level: str) -> bool:
    return name == "metadata" or permissions.get(name) in (level, "write")


def require(token: Token, repo: Repo, permission: str) -> None:
    """Refuse a token that lacks a permission, such as "checks=write"."""
    name, level = permission.split("=")
    if level == "read" and not repo.private:
        return
    reaches = repo in token.repositories and repo in token.installation.repositories
    if repo.private and not reaches:
        raise not_found()
    if not reaches or not grants(token.permissions, name, level):
        headers = {"X-Accepted-GitHub-Permissions": permission}
        raise Refusal(403, "Resource not accessible by integration", headers=headers)
