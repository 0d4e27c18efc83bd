"""Terminal, Markdown and HTML. Feedback is rendered from audience views only."""
