"""The API's routes. Importing a module of this package registers those it serves."""

from lemmabot.demo.http.rest import apps, checks, comments, gitdata, graph, pulls, reviews
from lemmabot.demo.http.rest.routing import serve_rest

__all__ = ["apps", "checks", "comments", "gitdata", "graph", "pulls", "reviews", "serve_rest"]
