"""report.html: a sweep's results on one page that works offline."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from raysem.report.summary import tables, top_words


def write_page(results: Path, summary: Mapping[str, Any]) -> None:
    from jinja2 import Environment, PackageLoader

    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("page.html")
    plots = {file.parent.name: base64.b64encode(file.read_bytes()).decode() for file in results.glob("*/*/theta.png")}
    page = template.render(summary=summary, tables=tables(summary), top_words=top_words(summary), plots=plots)
    (results / "report.html").write_text(page, encoding="utf-8")
