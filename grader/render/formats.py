"""Feedback in a named format. Each renderer loads only when it is asked for."""

from grader.records.view import View


def render(view: View, output_format: str) -> str:
    if output_format == "json":
        return view.model_dump_json(indent=2) + "\n"
    if output_format == "html":
        from grader.render import html  # Loads Jinja, which many runs do not need.

        return html.feedback(view)
    if output_format == "markdown":
        from grader.render import markdown

        return markdown.feedback(view)
    from grader.render import terminal

    return terminal.plain(terminal.feedback(view))
