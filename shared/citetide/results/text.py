"""Text from outside, made fit for one line of a terminal or one cell of a spreadsheet."""

import re

# Control characters, line separators, and the marks that would reverse the text around them.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


def one_line(text: str, most: int) -> str:
    """At most `most` characters, none of which moves a cursor."""
    if not text.isprintable():
        text = _UNSAFE.sub(" ", text)
    text = text.strip()
    return text if len(text) <= most else text[: most - 1] + "…"


def byline(authors: list[str], most: int) -> str:
    """The first `most` names. Semicolons part them, since a name may hold a comma."""
    return "; ".join(authors[:most]) + ("; et al." if len(authors) > most else "")
