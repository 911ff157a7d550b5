"""MkDocs hooks."""


def on_page_content(html, **_):
    """A bar within a table's cell is written escaped. Python-Markdown leaves the backslash in code, unlike GitHub."""
    return html.replace(r"\|", "|")
