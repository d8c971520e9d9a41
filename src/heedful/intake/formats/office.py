"""The zip of XML that DOCX, XLSX and PPTX share. Pictures are never unpacked."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from heedful.errors import InputError
from heedful.intake.limits import (
    MAX_CELLS,
    MAX_DEPTH,
    MAX_MARKUP,
    check_count,
    check_nodes,
    count_nodes,
    too_deep,
    too_large,
)

NO_COMMENTS = "Comments were left out."
_KINDS = {"word": "DOCX", "xl": "XLSX", "ppt": "PPTX"}
_USUAL = ("word/document.xml", "xl/workbook.xml", "ppt/presentation.xml")
_OPTIONS: dict[str, Any] = {
    "resolve_entities": False,
    "huge_tree": True,
    "remove_comments": True,
    "remove_pis": True,
}
_CHUNK = 65_536


class Link(NamedTuple):
    kind: str
    """The last word of its type, such as "styles"."""
    target: str


class Package:
    """Everything that is unpacked counts against the limits before it is parsed."""

    def __init__(self, data: bytes, outer: "Package | None" = None) -> None:
        """A package that is embedded in an `outer` one shares its limits."""
        self.kind = ""
        self._outermost: Package = outer._outermost if outer else self
        self._bytes = self._nodes = 0
        self._depth: int = outer._depth + 1 if outer else 0
        check_count(self._depth, 5, "documents inside each other")
        check_count(data.count(b"PK\x01\x02"), 100_000, "packed files")
        with self._damage():
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._entries = {
            entry.filename.replace("\\", "/").lower(): entry for entry in self._archive.infolist()
        }
        named = [link.target for link in self.links("").values() if link.kind == "officeDocument"]
        self.main = next((name for name in (*named, *_USUAL) if name in self._entries), "")
        self.kind = self.main.partition("/")[0]
        if self.kind not in _KINDS or not self.main.endswith(".xml"):
            raise InputError(
                "It is a binary archive, and not a DOCX, XLSX or PPTX. Unpack it, or save it as one."
            )

    @property
    def has_pictures(self) -> bool:
        return any("/media/" in name for name in self._entries)

    def read(self, name: str) -> bytes:
        with self._damage():
            entry = self._entries[name]
            if entry.flag_bits & 1:
                raise InputError("It is encrypted. Save a copy without the password.")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            self._outermost._bytes += entry.file_size
            if self._outermost._bytes > MAX_MARKUP:
                raise too_large(MAX_MARKUP)
            with self._archive.open(entry) as stream:
                # With no size, a false one in the archive would not bound it.
                return stream.read(entry.file_size)

    def xml(self, name: str) -> Any:
        data = self.read(name)
        self._outermost._nodes += count_nodes(data)
        check_nodes(self._outermost._nodes)
        with self._damage():
            root = etree.fromstring(data, etree.XMLParser(**_OPTIONS))
        if root.xpath("boolean(" + "/*" * (MAX_DEPTH + 1) + ")"):
            raise too_deep()
        return root

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """What is parsed inside is let go afterwards, and so stops counting."""
        held = self._outermost._nodes
        yield
        self._outermost._nodes = held

    def stream(self, data: bytes, tag: str) -> Iterator[Any]:
        """The elements of one name, from XML that is too large to hold. Each is emptied once it has been used."""
        check_count(data.count(b"<") - data.count(b"</"), 2 * MAX_CELLS, "pieces of markup")
        parser, held = etree.XMLPullParser(tag="{*}" + tag, **_OPTIONS), self._nodes
        for at in range(0, len(data), _CHUNK):
            check_nodes(held := held + count_nodes(chunk := data[at : at + _CHUNK]))
            with self._damage():
                parser.feed(chunk)
            for _, element in parser.read_events():
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
                held = self._nodes
        with self._damage():
            parser.close()

    def links(self, name: str) -> dict[str, Link]:
        """The other files in the package that one refers to, by id."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for link in self.xml(listing).iterfind("{*}Relationship") if listing in self._entries else ():
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip(
                "/"
            )
            if link.get("TargetMode") != "External":
                found[link.get("Id")] = Link(link.get("Type", "").rpartition("/")[2], target.lower())
        return found

    def linked(self, name: str, kind: str, usual: str = "") -> str | None:
        """The file of this kind that one refers to, or else the one in the usual place."""
        targets = [link.target for link in self.links(name).values() if link.kind == kind]
        return next((target for target in (*targets, usual) if target in self._entries), None)

    def damaged(self) -> InputError:
        return InputError(f"The {_KINDS.get(self.kind, 'archive')} is damaged and can't be opened.")

    @contextmanager
    def _damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except etree.XMLSyntaxError as error:
            raise too_deep() if "depth" in str(error) else self.damaged() from None
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            RuntimeError,
            ValueError,
            OSError,
            KeyError,
            OverflowError,
        ):
            raise self.damaged() from None


def name_of(element: Any) -> str:
    """An element's name without its namespace, which differs between the standard's two forms."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def child(element: Any, path: str) -> Any:
    """The element at a path such as "pPr/pStyle", or None."""
    for name in path.split("/"):
        if element is not None:
            element = next(element.iterchildren("{*}" + name), None)
    return element


def attribute(element: Any, name: str) -> str | None:
    """An attribute in any namespace. "r:id" is one that refers to another file."""
    if element is None:
        return None
    suffix = "relationships}" + name[2:] if name.startswith("r:") else "}" + name
    return next((value for key, value in element.items() if key == name or key.endswith(suffix)), None)


def setting(element: Any, path: str) -> str | None:
    """The value of a property: None if it is absent, and "" if it has no value."""
    found = child(element, path)
    return None if found is None else attribute(found, "val") or ""


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


def outermost(element: Any, names: set[str], skip: set[str]) -> Iterator[Any]:
    """The outermost elements that have one of these names, without looking inside those to skip."""
    for one in element:
        if (name := name_of(one)) in names:
            yield one
        elif name not in skip and len(one):
            yield from outermost(one, names, skip)
