"""Turns recorded results into Markdown for the docs, and into one HTML page."""

import base64
import html
import json
import re
from pathlib import Path
from typing import Any

from heedful.errors import InputError
from heedful.lab.runs import Row

_BLOCK = re.compile(r"(<!-- results: ([\w-]+) -->\n)(.*?)(<!-- end -->)", re.DOTALL)
_FIGURE = re.compile(r"(<!-- figure: (.+?) -->).*?(<!-- end -->)")
NOT_MEASURED = "Not measured yet.\n"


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


def figure(result: dict[str, Any], labels: list[str], column: str) -> str:
    """One cell, to two places. Each label is a cell of its row, or a part of its table's title."""
    found = [
        row[column]
        for title, rows in result["tables"].items()
        for row in rows
        if column in row and all(label in title or label in row.values() for label in labels)
    ]
    if len(found) != 1:
        raise InputError(
            f"{result['name']} has {len(found)} figures for {'; '.join([*labels, column])}, not one."
        )
    value = found[0]["value"] if isinstance(found[0], dict) else found[0]
    return f"{value:.2f}" if isinstance(value, float) and abs(value) < 100 else cell(value)


def refresh(page: str, results: Path) -> str:
    """Fill in a page from the files NAME.json. Each of these two marks runs up to `<!-- end -->`.

    `<!-- results: NAME -->` gets all the tables, and `<!-- figure: NAME; LABEL; ...; COLUMN -->` one cell.
    Tables that say only `NOT_MEASURED` stay so until their file exists.
    """

    def read(name: str) -> dict[str, Any]:
        file = results / f"{name}.json"
        if not file.exists():
            raise InputError(f"The docs show {name}, but there is no {file}.")
        return json.loads(file.read_text("utf-8"))

    def one_figure(mark: re.Match[str]) -> str:
        name, *path = mark[2].split("; ")
        return mark[1] + figure(read(name), path[:-1], "".join(path[-1:])) + mark[3]

    def tables(mark: re.Match[str]) -> str:
        if mark[3] == NOT_MEASURED and not (results / f"{mark[2]}.json").exists():
            return mark[0]
        return mark[1] + markdown(read(mark[2])) + mark[4]

    return _FIGURE.sub(one_figure, _BLOCK.sub(tables, page))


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
