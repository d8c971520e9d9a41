"""EML and MBOX: each message under its subject, with its sender as the speaker and its date on its blocks."""

import email
import email.errors
import email.policy
import re
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime

from heedful.errors import InputError
from heedful.intake.decoding import decode
from heedful.intake.formats.replies import drop_quoted_html, own_words
from heedful.intake.formats.visible import keep_visible, parse_page
from heedful.intake.formats.web import words_of, write_page
from heedful.intake.limits import MAX_LABEL, MAX_NODES, check_count, check_text, too_deep
from heedful.intake.writer import Writer, one_line

# The `mailbox` module reads only from a path, and a copy on disk could hold text that is to be erased.
_SEPARATOR = re.compile(rb"^From \S[^\n]*\n(?=[\w-]+:)", re.M)
_REPLY = re.compile(r"(?:\[[^\]]*\]\s*)?(?:re|aw|sv|antw|odp)\s*:", re.I)
_FORWARD = re.compile(r"(?:\[[^\]]*\]\s*)?(?:fwd?|wg|tr|rv)\s*:", re.I)
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")


def read_mail(data: bytes, writer: Writer) -> None:
    reader = _Reader(writer)
    for raw in _messages(data):
        pending = [_parse(raw)]
        while pending:
            pending += reversed(reader.write(pending.pop()))
    if names := reader.attachments:
        more = f" and {len(names) - 20} more" if len(names) > 20 else ""
        writer.warnings.append(
            f"Attachments were not read: {', '.join(names[:20])}{more}. Save them to learn them."
        )
    if reader.replies:
        writer.warnings.append(
            f"The earlier messages that {reader.replies} repl{'y quotes' if reader.replies == 1 else 'ies quote'} "
            "were left out, so that none is learned twice."
        )


def write_web_archive(data: bytes, writer: Writer) -> None:
    """A page that is packed as a mail is, with no sender."""
    reader = _Reader(writer)
    for part in reader.bodies(_parse(data)):
        reader.write_body(part, is_reply=False)


def _messages(data: bytes) -> Iterator[bytes]:
    if not data.startswith(b"From "):
        yield data
        return
    check_count(data.count(b"\nFrom "), 100_000, "messages")
    starts = [*_SEPARATOR.finditer(data)]
    for start, end in zip(starts, [*(one.start() for one in starts[1:]), len(data)], strict=False):
        yield re.sub(rb"(?m)^>(>*From )", rb"\1", data[start.end() : end])


def _parse(data: bytes) -> Message:
    check_count(data.count(b"\n"), MAX_NODES, "lines in a message")
    check_count(len(re.findall(rb"\n--\S", data)), 100_000, "parts in a message")
    try:
        return email.message_from_bytes(data, policy=email.policy.compat32)
    except RecursionError:
        raise too_deep() from None


def _decoded(value: str) -> str:
    """A header's words. They may be encoded in pieces, or be raw bytes."""
    value = decode(value[:10_000].encode(errors="surrogateescape"))[0]

    def piece(found: re.Match[str]) -> str:
        try:
            pieces = decode_header(found[0])
        except email.errors.MessageError:
            return found[0]
        return "".join(
            decode(words, charset)[0] if isinstance(words, bytes) else words for words, charset in pieces
        )

    return one_line(re.sub(r"(?:=\?[\w*-]+\?[bBqQ]\?[ ->@-~]*\?=(?:\s+(?==\?))?)+", piece, value))


def _raw(message: Message, name: str) -> str:
    return ", ".join(str(value) for key, value in message.raw_items() if key.lower() == name.lower())[:10_000]


def _date(words: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(words)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


class _Reader:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.attachments: list[str] = []
        self.replies = 0
        self._ids: set[str] = set()
        self._recent: deque[str] = deque(maxlen=200)

    def write(self, message: Message) -> list[Message]:
        """Returns the messages that it forwards whole, which have senders and dates of their own."""
        if (identity := _raw(message, "Message-ID").strip()) in self._ids:
            return []
        self._ids |= {identity} - {""}
        writer = self.writer
        subject, date = _decoded(_raw(message, "Subject")), one_line(_raw(message, "Date"))
        senders = getaddresses([_raw(message, "From")[:300]])  # It recurses on each "(".
        name, address = map(_decoded, senders[0] if len(senders) == 1 else ("", ""))
        sender = f"{name} <{address}>" if name and address else address or _decoded(_raw(message, "From"))
        writer.at = _date(date)
        if date and not writer.at:
            writer.warnings.append("A message's date could not be read, so the message is not dated.")
        writer.heading(subject, 0)
        others = [(header, _decoded(_raw(message, header))) for header in ("To", "Cc", "Date")]
        start = writer.row([("From", sender), *others]) + len("From: ")
        if 0 < (length := len(name if name and address else sender)) <= MAX_LABEL:
            writer.speaker = start, start + length
        answers = bool(_REPLY.match(subject) or _raw(message, "In-Reply-To"))
        forwarded: list[Message] = []
        for part in self.bodies(message):
            if part.is_multipart():
                forwarded += (one for one in part.get_payload() if isinstance(one, Message))
            else:
                self.write_body(part, is_reply=False if _FORWARD.match(subject) else answers or None)
        writer.speaker = writer.at = None
        writer.close(0)
        return forwarded

    def bodies(self, part: Message, depth: int = 0) -> Iterator[Message]:
        """The parts that a mail program shows. The rest are noted as attachments."""
        kind, inner = part.get_content_type(), part.get_payload()
        check_count(depth, 100, "levels of parts")
        if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
            self.attachments.append("an encrypted message")
        elif kind.startswith("multipart/") and isinstance(inner, list):
            parts = [one for one in inner if isinstance(one, Message)]
            if kind == "multipart/alternative":  # The last is the richest.
                readable = [one for one in parts if one.is_multipart() or _has_text(one)]
                parts = readable[-1:] or parts
            for one in parts:
                yield from self.bodies(one, depth + 1)
        elif (_has_text(part) or kind == "message/rfc822") and not _is_attached(part):
            yield part
        elif kind not in _SIGNATURES and (part.get_filename() or not kind.startswith("text/")):
            self.attachments.append(_decoded(part.get_filename() or kind)[:100])

    def write_body(self, part: Message, *, is_reply: bool | None) -> None:
        """`is_reply` is None where the headers don't say."""
        text, warnings = decode(_payload(part), part.get_content_charset())
        self.writer.warnings += warnings
        if part.get_content_type() == "text/html":
            root = parse_page(text)
            keep_visible(root)
            quoted = is_reply is not False and drop_quoted_html(root, self._recent, is_reply=bool(is_reply))
            write_page(root, self.writer)
            text = words_of(root)
        else:
            check_text(text)
            if str(part.get_param("format")).lower() == "flowed":
                joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
                text = re.sub(r"(?m)(?<!^--) \n(?![>\n])", joint, text)
            kept = text if is_reply is False else own_words(text, self._recent, is_reply=bool(is_reply))
            quoted = kept != text
            self.writer.prose(text := kept)
        self.replies += quoted
        self._recent.append("".join(text[:100_000].split()))


def _payload(part: Message) -> bytes:
    # The `email` module leaves the text encoded if so much as a space follows the encoding's name.
    if name := re.search(r"[\w-]+", _raw(part, "Content-Transfer-Encoding")):
        part.replace_header("Content-Transfer-Encoding", name[0])
    data = part.get_payload(decode=True)
    if any(isinstance(defect, email.errors.InvalidBase64LengthDefect) for defect in part.defects):
        raise InputError("A message is damaged: its text is not valid base64.")
    return data if isinstance(data, bytes) else b""


def _is_attached(part: Message) -> bool:
    return part.get_content_disposition() == "attachment" or bool(part.get_filename())


def _has_text(part: Message) -> bool:
    plain = (
        part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    )
    return plain and bool(str(part.get_payload()).strip())
