"""The one web page. With a report inside it stands alone; without one it asks the api that served it."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

import msgspec

from citetide.results.report import Report
from citetide.settings import SERVED_MODELS


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _digest(code: str) -> str:
    return f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"


_STYLE = _asset("page.css")
_SCRIPT = "\n".join(map(_asset, ("elements.js", "catalog.js", "chart.js", "paper.js", "app.js")))

# A browser runs the page's own script and style and nothing else, and refuses to parse any string as HTML.
POLICY = (
    f"default-src 'none'; script-src {_digest(_SCRIPT)}; style-src {_digest(_STYLE)}; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


def render_page(report: Report | None = None) -> bytes:
    # With no "<" in it, the data cannot end its element or open a comment.
    data = msgspec.json.encode({"models": SERVED_MODELS, "report": report}).decode().replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(policy=POLICY, style=_STYLE, script=_SCRIPT, data=data).encode()
