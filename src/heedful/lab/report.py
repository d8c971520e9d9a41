"""Turns recorded results into Markdown for the docs, and into one HTML page."""

import base64
import html
import json
import re
from pathlib import Path
from typing import Any

from heedful.errors import InputError
from heedful.lab.runs import Row

_BLOCK = re.compile(r"(<!-- results: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def cell(value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['value']:.3f} ({value['low']:.3f} to {value['high']:.3f})"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def grid(rows: list[Row]) -> list[list[str]]:
    """A header, then the rows as text."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return [columns, *([cell(row.get(column)) for column in columns] for row in rows)]


def markdown(result: dict[str, Any]) -> str:
    lines = []
    for title, rows in result["tables"].items():
        header, *body = grid(rows)
        table = [header, ["---"] * len(header), *body]
        lines += [f"**{title}**", "", *("| " + " | ".join(row) + " |" for row in table), ""]
    return "\n".join([*lines, f"`{result['command']}` on {result['hardware']}.", ""])


def refresh(page: str, results: Path) -> str:
    """Fill each `<!-- results: NAME -->` ... `<!-- end -->` block of a page from NAME.json."""

    def fill(block: re.Match[str]) -> str:
        file = results / f"{block[2]}.json"
        if not file.exists():
            raise InputError(f"The docs show {block[2]}, but there is no {file}.")
        return block[1] + markdown(json.loads(file.read_text("utf-8"))) + block[3]

    return _BLOCK.sub(fill, page)


def _recorded(folder: Path) -> dict[Path, dict[str, Any]]:
    """The folder may hold other JSON too, such as fitted weights."""
    found = {}
    for file in sorted(folder.glob("*.json")):
        try:
            held = json.loads(file.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{file} can't be read as JSON: {error}.") from error
        if isinstance(held, dict) and held.keys() >= {"name", "command", "hardware", "tables"}:
            found[file] = held
    return found


def html_page(results: Path) -> str:
    """Every result in a folder, with its plots inlined."""
    if not (recorded := _recorded(results)):
        raise InputError(f"There are no results in {results}; run an experiment first.")
    parts = [
        "<!doctype html><html lang=en><meta charset=utf-8><title>Heedful lab</title>"
        "<style>body{font:16px system-ui;max-width:70em;margin:auto}img{max-width:100%}"
        "td,th{padding:.2em .8em;text-align:left}</style><h1>Heedful lab</h1>"
    ]
    for file, result in recorded.items():
        parts.append(f"<h2>{html.escape(result['name'])}</h2>")
        parts.append(f"<p><code>{html.escape(result['command'])}</code> on {html.escape(result['hardware'])}")
        for title, rows in result["tables"].items():
            parts.append(f"<h3>{html.escape(title)}</h3><table>")
            for number, row in enumerate(grid(rows)):
                tag = "td" if number else "th"
                parts.append("<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in row))
            parts.append("</table>")
        for plot in sorted(results.glob(f"{file.stem}-*.png")):
            data = base64.b64encode(plot.read_bytes()).decode()
            parts.append(f'<img alt="{html.escape(plot.stem)}" src="data:image/png;base64,{data}">')
    return "\n".join(parts)
