"""HTML pages: one file each, with no network. Every value is escaped unless it is marked safe."""

from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ragbench
from ragbench.errors import counted, some_of
from ragbench.render import numbers

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).parent / "templates"


def render_page(template: str, **context: Any) -> str:
    """Fill a template that extends base.html."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Compiling the templates takes longer than filling them.
        bytecode_cache=FileSystemBytecodeCache(pattern="ragbench-%s.cache"),
    )
    environment.filters.update(
        percent=numbers.percent,
        percent_interval=numbers.percent_interval,
        number=numbers.number,
        signed=numbers.signed,
        interval=numbers.interval,
        estimate_text=numbers.estimate_text,
        thousands="{:,}".format,
        moment=lambda iso: f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M %Z}",
        counted=counted,
        some_of=some_of,
    )
    environment.globals.update(
        version=ragbench.__version__,
        # Styles and scripts are copied in as they are, since compiling them would only cost time.
        asset=lambda name: Markup((_TEMPLATES / name).read_text(encoding="utf-8")),
    )
    return environment
