"""Self-contained pages: no script, no network, and everything escaped."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from grader.records import text
from grader.records.view import View
from grader.render import svg, wording
from grader.tasks.registry import all_lessons

_TEMPLATES = Path(__file__).parent / "templates"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,
    )
    environment.globals.update(wording=wording, draw=svg.draw, lessons=all_lessons())
    environment.filters.update(points=text.points, show=text.show, chance=text.show_chance)
    return environment


@cache
def style() -> Markup:
    return Markup(f"<style>{(_TEMPLATES / 'style.css').read_text('utf-8')}</style>")


def fragment(template: str, **values: Any) -> Markup:
    """Render a piece that carries its own styles, which touch nothing around it."""
    return style() + Markup(f'<div class="grader">{_environment().get_template(template).render(values)}</div>')


def page(title: str, body: Markup) -> str:
    return str(
        Markup(
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
            '<title>{}</title></head><body style="margin:0">{}</body></html>\n'
        ).format(title, body)
    )


def feedback_fragment(view: View) -> Markup:
    return fragment("feedback.html", view=view)


def feedback(view: View) -> str:
    return page(f"{view.title}: feedback", feedback_fragment(view))
