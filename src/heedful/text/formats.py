"""Answer formats. A format is a document's wrapper with its keys kept, its values blanked, and `{answer}`."""

import ast
import csv
import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any
from xml.sax.saxutils import escape

import yaml

from heedful.records import SLOT

LONGEST = 100_000
"""Characters of a document that a wrapper is looked for in."""
_ANSWER_KEYS = {"answer", "response", "reply", "message", "content", "text", "body", "output"}
_KEY = r"[A-Za-z_][\w -]{0,40}"
_TAG = re.compile(r"<(/?)([A-Za-z_][\w:.-]*)((?:\s+[\w:.-]+\s*=\s*(?:\"[^\"<]*\"|'[^'<]*'))*)\s*(/?)>")
_SIGN = r"[^\w\s\"'.,]"
_MARKER = rf"{_SIGN}{{1,4}} ?[A-Za-z][\w -]{{0,30}}?{_SIGN}{{1,4}}|{_SIGN}{{2,6}}|(?:BEGIN|START|END)(?:[ _][A-Z]+)?"
_NAME = r"[/#@!|%]? ?[A-Za-z][\w-]{0,30}(?: [\w-]{1,30}){0,2}(?:=[\w-]*)? ?[|%]?"
_BRACKETED = [
    rf"(?:\\[a-z]+)?{re.escape(left)}{{1,3}}{_NAME}{re.escape(right)}{{1,3}}"
    for left, right in ("[]", "{}", "<>", "()")
]
_RULED = rf"(?P<rule>{_SIGN}{{1,8}}) ?/?[A-Z][A-Z_ ]{{0,30}}(?P=rule)"
_ENDS = (
    *((rf"(?:{tag}){{{count}}}",) * 2 for count in (3, 2, 1) for tag in _BRACKETED),
    (_RULED, _RULED),
    (r"(?:`{3}|:{3}|~{3})\w+(?=\r?\n)", r"`{3}|:{3}|~{3}"),
    (r"<!--|/\*|<{2,3}|\*\*|~~|>>", r"-->|\*/|>{2,3}|\*\*|~~|<<"),
    (_MARKER, _MARKER),
)
"""Patterns for an opening and a closing, the most particular first."""
_FENCED = re.compile(r"```(?:json|ya?ml|toml|xml|csv)?\r?\n(.+?)\r?\n```", re.S)
_ONE_FIELD = (
    # As in the GNM paper. What is between the quotes is often not escaped, so no parser would take these.
    (rf"\{{\s*'({_KEY})'\s*:\s*'.*'\s*\}}", "{{'{}': '{{answer}}'}}"),
    (rf"\{{\s*\"({_KEY})\"\s*:\s*\".*\"\s*\}}", '{{"{}": "{{answer}}"}}'),
    (r"\[([\w-]+)\]\s+([\w-]+) = '.*'", "[{}]\n{} = '{{answer}}'"),
    (r"\[([\w-]+)\]\s+([\w-]+) = \".*\"", '[{}]\n{} = "{{answer}}"'),
    (r"([\w-]+): '.*'", "{}: '{{answer}}'"),
    (r"([\w-]+): \".*\"", '{}: "{{answer}}"'),
    (r"([\w-]+),'.*'", "{},'{{answer}}'"),
    (r"([\w-]+),\".*\"", '{},"{{answer}}"'),
)


def detect(text: str) -> str | None:
    """The document's wrapper, or None if it has none."""
    text = text.strip("\ufeff \t\r\n")
    if fenced := _FENCED.search(text[:LONGEST]):
        text = fenced[1].strip()
    readers: list[Callable[[str], str | None]] = [
        _json,
        _xml,
        _toml,
        _yaml,
        _one_field,
        _csv,
        _markers,
        _embedded,
    ]
    for reader in readers:
        try:
            if (found := reader(text if reader in (_json, _markers) else text[:LONGEST])) and found.count(
                SLOT
            ) == 1:
                return found
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, yaml.YAMLError, csv.Error):
            continue
    return None


def apply(format: str | None, answer: str) -> str:
    """The answer in its wrapper, escaped so that the whole parses."""
    if format is None:
        return answer
    before, _, after = format.partition(SLOT)
    if format.startswith("<") and _TAG.match(format):
        return before + escape(re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", answer)) + after
    quote = before[-1:] if before[-1:] in ("'", '"') and after[:1] == before[-1:] else ""
    if not quote:
        return before + answer.replace(after.strip() or "\0", " ") + after
    if not re.search(r"(?:[:=] |\[|\n *- )$", before[:-1]):  # A cell of a table.
        formula = re.match(r"\s*[=+@-]", answer) and not re.fullmatch(r"[-+]?[\d.,]+", answer)
        return before + ("'" * bool(formula) + answer).replace(quote, 2 * quote) + after
    if quote == "'" and answer.isprintable() and not re.search(r"['\\]", answer):
        return before + answer + after
    quoted = json.dumps(answer, ensure_ascii=False)
    quoted = re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda odd: f"\\u{ord(odd[0]):04x}", quoted)
    return before[:-1] + quoted + after[1:]


def _leaves(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from _leaves(item, (*path, key))
    else:
        yield path, value


def _fitness(key: object, value: object) -> tuple[bool, bool, int]:
    """The answer goes under a key named for it, or else where the longest text was."""
    return isinstance(value, str), str(key).lower() in _ANSWER_KEYS, len(str(value))


def _skeleton(data: Any, blank: Any = None) -> Any:
    slot = max(_leaves(data), key=lambda leaf: _fitness(leaf[0][-1], leaf[1]))[0]

    def copy(value: Any, path: tuple[Any, ...]) -> Any:
        if isinstance(value, dict):
            return {str(key): copy(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [copy(item, (*path, 0)) for item in value[:1] if slot[: len(path)] == path]
        return SLOT if path == slot else "" if isinstance(value, str) else blank

    return copy(data, ())


def _json(text: str) -> str | None:
    if not text.startswith(("{", "[")):
        return None
    if re.match(r"[\[{\s]+'", text) and len(text) <= LONGEST:
        return repr(_skeleton(ast.literal_eval(text)))
    data, end = json.JSONDecoder(strict=False).raw_decode(text)
    if text[end:].strip()[:1] not in ("", "{", "["):  # Only more JSON lines may follow.
        return None
    return json.dumps(_skeleton(data), ensure_ascii=False)


def _xml(text: str) -> str | None:
    text = re.sub(r"\A(\s*<[?!][^<>]*>)*\s*", "", text)
    if not _TAG.match(text) or "</" not in text:
        return None
    open_tags: list[tuple[str, str]] = []
    fields: dict[tuple[tuple[str, str], ...], str] = {}
    done = 0
    for tag in _TAG.finditer(text):
        if open_tags and (words := text[done : tag.start()].strip()):
            fields.setdefault(tuple(open_tags), words)
        done = tag.end()
        if tag[1] and open_tags and open_tags[-1][0] == tag[2]:
            fields.setdefault(tuple(open_tags), "")
            open_tags.pop()
            if not open_tags:
                break
        elif not tag[1] and not tag[4] and len(open_tags) < 100:
            spaces = re.findall(r"xmlns[\w:.-]*\s*=\s*(?:\"[^\"]*\"|'[^']*')", tag[3])
            names = re.findall(r"\s(?!xmlns)([\w:.-]+)\s*=\s*(?:\"[^\"]*\"|'[^']*')", tag[3])
            open_tags.append((tag[2], " ".join([tag[2], *spaces, *(f'{name}=""' for name in names)])))
    slot = max(fields, key=lambda path: (bool(fields[path]), *_fitness(path[-1][0], fields[path])))

    def element(path: tuple[tuple[str, str], ...]) -> str:
        inner = dict.fromkeys(
            other[: len(path) + 1] for other in fields if other[: len(path)] == path != other
        )
        return f"<{path[-1][1]}>{SLOT if path == slot else ''.join(map(element, inner))}</{path[-1][0]}>"

    return element(slot[:1])


def _toml(text: str) -> str | None:
    def lines(table: dict[str, Any], path: tuple[str, ...]) -> Iterator[str]:
        keys = {key: key if re.fullmatch(r"[\w-]+", key, re.A) else json.dumps(key) for key in table}
        nested = [
            key
            for key, item in table.items()
            if item and isinstance(item[0] if type(item) is list else item, dict)
        ]
        yield from (f"{keys[key]} = {json.dumps(item)}" for key, item in table.items() if key not in nested)
        for key in nested:
            listed, name = isinstance(table[key], list), ".".join((*path, keys[key]))
            yield f"[[{name}]]" if listed else f"[{name}]"
            yield from lines(table[key][0] if listed else table[key], (*path, keys[key]))

    data = tomllib.loads(text)
    return (len(list(_leaves(data))) == 1 and _one_field(text)) or "\n".join(lines(_skeleton(data, ""), ()))


def _yaml(text: str) -> str | None:
    if not re.match(rf"(---\s*\n|#.*\n)*(- )?{_KEY}:\s", text):
        return None
    if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):  # They can unfold without bound.
        return None
    data = next(yaml.safe_load_all(text))
    if len(list(_leaves(data))) == 1 and (simple := _one_field(text)):
        return simple
    dumped = yaml.safe_dump(_skeleton(data), sort_keys=False, allow_unicode=True)
    return dumped.strip().replace(f"'{SLOT}'", f'"{SLOT}"')


def _one_field(text: str) -> str | None:
    found = ((re.fullmatch(pattern, text, re.S), template) for pattern, template in _ONE_FIELD)
    return next((template.format(*match.groups()) for match, template in found if match), None)


def _csv(text: str) -> str | None:
    for delimiter in ",;\t":
        header, *rows = [
            row for row in csv.reader(text.splitlines(keepends=True)[:20], delimiter=delimiter) if row
        ]
        if (
            rows
            and len(header) == len(rows[0]) > 1
            and all(re.fullmatch(_KEY, name.strip()) for name in header)
        ):
            slot = max(range(len(header)), key=lambda at: _fitness(header[at].strip(), rows[0][at]))
            cells = [f'"{SLOT}"' if at == slot else "" for at in range(len(header))]
            return delimiter.join(name.strip() for name in header) + "\n" + delimiter.join(cells)
    return None


def _markers(text: str) -> str | None:
    """Other tags, such as [note]...[/note]. A value in one, as in [quote=Ann], is blanked."""
    for first, last in _ENDS:
        opening, closing = re.match(rf"(?:{first})\s?", text), re.search(rf"\s?(?:{last})\Z", text[-120:])
        if opening and closing and re.search(r"\w", text[len(opening[0]) : -len(closing[0])]):
            blanked = re.sub(r"=[\w-]+(?= ?[])}>])", "=", opening[0])
            if _are_a_pair(blanked, closing[0]):
                return blanked + SLOT + closing[0]
    return None


def _are_a_pair(opening: str, closing: str) -> bool:
    """Tags have one name each, or the closing repeats or ends the opening. Other words between signs are text."""
    first, last = (
        set(re.findall(r"[^\W_]+", re.sub(r"begin|start|end(?: of\b)?", "", one.lower())))
        for one in (opening, closing)
    )
    closes = last < first and bool(re.search(r"/|end", closing, re.I))
    return closes or first == last or max(len(first), len(last)) <= 1


def _embedded(text: str) -> str | None:
    """A wrapper after a line of introduction."""
    start = re.search(r"[:\n]\s*(?=\{\s*[\"']|<[A-Za-z_])", text[:2000])
    if start is None:
        return None
    rest = text[start.end() :]
    return _xml(rest) or _json(rest[: rest.rfind("}") + 1])
