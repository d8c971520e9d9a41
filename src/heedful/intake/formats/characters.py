"""Characters that a file draws with a font or a position, where plain text needs a character of its own."""

import re

_RAISED = str.maketrans("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_SYMBOL = dict(
    zip(
        [*range(0x20, 0x7F), *range(0xA0, 0xE6)],
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑",
        strict=True,
    )
)
_DINGBATS = {
    "wingdings": dict(
        zip(
            b"(*JKLlnopqruvx\x9f\xa7\xa8\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xfb\xfc\xfd\xfe",
            "☎✉☺😐☹●■☐☐☐☐◆❖☒•▪☐➢←→↑↓←→✗✓☒☑",
            strict=True,
        )
    ),
    "wingdings 2": dict(zip(b"OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True)),
    "wingdings 3": {},
    "webdings": dict(zip(b"acr", "✓☐✗", strict=True)),
}
_PRIVATE = re.compile("[\uf020-\uf0ff]")


def raised(words: str) -> str:
    """10<sup>9</sup> is "10⁹". What has no raised form follows a caret, but for the likes of "4th" and "[1]"."""
    bare = words.strip()
    if re.fullmatch(r"[\d+\-−–=()n, ]+", bare):
        return words.translate(_RAISED)
    if not re.search(r"[^\W_]", bare) or re.fullmatch(
        r"(?i:st|nd|rd|th|er?|re|ème|o|tm|sm)|\[.*\]|.{30,}", bare, re.S
    ):
        return words
    return words.replace(bare, f"^{bare}" if len(bare) == 1 else f"^({bare})")


def lowered(words: str) -> str:
    bare = words.strip()
    if re.fullmatch(r"[\d+\-−–=()]+", bare):
        return words.translate(_LOWERED)
    return words.replace(bare, f"_{bare}") if re.fullmatch(r"\w\S{0,20}", bare) else words


def in_font(words: str, font: str) -> str:
    """What text looks like in a font of symbols, where "m" is µ. A picture that has no character becomes "�"."""
    font = font.lower()
    table = _SYMBOL if font == "symbol" else _DINGBATS.get(font)
    if table is None:
        return words
    codes = (ord(character) & 0xFF if _PRIVATE.match(character) else ord(character) for character in words)
    return "".join(table.get(code, "�" if 0x20 < code <= 0xFF else chr(code)) for code in codes)


def checkbox(checked: bool) -> str:
    return "☑" if checked else "☐"


def list_number(number: int, style: str) -> str:
    """A number in the style of "1", "a", "A", "i" or "I"."""
    if style in ("a", "A") and 0 < number < 1000:
        return chr(ord(style) + (number - 1) % 26) * ((number + 25) // 26)
    if style in ("i", "I") and 0 < number < 4000:
        numeral = ""
        values = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)
        for value, letters in zip(
            values, ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"], strict=True
        ):
            count, number = divmod(number, value)
            numeral += letters * count
        return numeral if style == "I" else numeral.lower()
    return str(number)


def whole_number(words: str | None, default: int) -> int:
    """An attribute's number. Programs that show these files pass over one that is malformed."""
    return int(words) if words and re.fullmatch(r"\s*-?[0-9]{1,9}\s*", words) else default
