"""Self-contained pages: no network, everything escaped, and no script but the one that a page names."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from grader.records import text
from grader.records.figures import Picture
from grader.records.view import View
from grader.render import prose, svg, wording
from grader.tasks.registry import all_mistakes

TEMPLATES = Path(__file__).parent / "templates"
_PAGE = (
    '<!doctype html>\n<html lang="en" class="grader-page"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" content="{policy}">'
    '<title>{title}</title>{style}</head><body><main class="grader">{body}</main>{script}</body></html>\n'
)
"""Plain text, which is quicker to fill in than `Markup`. Whatever goes into it must be escaped first."""


def _picture_address(picture: Picture) -> str:
    return prose.data_address(f"image/{picture.format}", picture.content)


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,
    )
    made.globals.update(wording=wording, prose=prose, draw=svg.draw, mistakes=all_mistakes())
    made.filters.update(
        points=text.points, show=text.show, counted=text.counted, thousands="{:,}".format, address=_picture_address
    )
    return made


@cache
def _asset(name: str) -> str:
    return (TEMPLATES / name).read_text("utf-8")


@cache
def _style(*, for_staff: bool = False) -> Markup:
    return Markup(f"<style>{_asset('style.css')}{_asset('staff.css') if for_staff else ''}</style>")


def render(template: str, **values: Any) -> Markup:
    return Markup(environment().get_template(template).render(values))


def page(
    title: str, body: Markup, script: str | None = None, *, for_staff: bool = False, shows_files: bool = False
) -> str:
    policy, code = "default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; img-src data:", Markup()
    policy += " 'self' file:" if shows_files else ""
    if script:
        digest = base64.b64encode(hashlib.sha256(_asset(script).encode()).digest()).decode()
        policy, code = f"{policy}; script-src 'sha256-{digest}'", Markup(f"<script>{_asset(script)}</script>")
    return _PAGE.format(
        policy=policy, title=escape(title), style=_style(for_staff=for_staff), body=escape(body), script=code
    )


def feedback_fragment(view: View) -> Markup:
    """Render feedback with its own styles, which touch nothing around it, as in a notebook."""
    return _style() + Markup('<div class="grader">{}</div>').format(render("feedback.html", view=view))


def feedback(view: View) -> str:
    """Render feedback and, for staff, the evidence for any flags after it."""
    body = render("feedback.html", view=view)
    for code in dict.fromkeys(flag.code for flag in view.flags):
        body += render("evidence.html", view=view, code=code, is_a_document=False)
    return page(
        ": ".join(filter(None, (view.title, wording.who(view) or "feedback"))), body, for_staff=bool(view.flags)
    )


def evidence(view: View, code: str) -> str:
    """Render the document about one kind of flag, from the staff's view."""
    body = render("evidence.html", view=view, code=code, is_a_document=True)
    return page(f"Evidence: {wording.who(view)}, {view.title}", body, for_staff=True)
