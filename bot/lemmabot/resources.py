"""Find the files that ship beside the code: templates, examples and app.yml."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).resolve().parent


def resource_path(name: str) -> Path:
    """Return a shipped file's path: under `_data` in a wheel, and at the top of a checkout."""
    packaged = _PACKAGE / "_data" / name
    return packaged if packaged.exists() else _PACKAGE.parent.parent / name


def render(template: str, /, **values: object) -> str:
    """Fill in a file from templates/. Nothing is escaped: callers pass text that is ready."""
    return template_environment().get_template(template).render(**values)


@cache
def template_environment() -> "Environment":
    # Most runs render nothing, and the import costs a tenth of a second.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    return Environment(
        loader=FileSystemLoader(resource_path("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
