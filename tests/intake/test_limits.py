"""Past a limit, a file is refused before it can use up the memory."""

import subprocess
import sys

import pytest
from support import files

CAP = 500_000_000
_READER = f"""
import pathlib, resource, sys
from heedful import HeedfulError, intake

resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))
try:
    intake.from_file(pathlib.Path(sys.argv[1]))
except HeedfulError as error:
    print(error)
"""


def stuffed(data, part, before, filling):
    members = files.unzipped(data)
    assert before in members[part]
    return files.zipped(members | {part: members[part].replace(before, filling + before, 1)})


def sheet(filling, before=b"</sheetData>"):
    return stuffed(files.workbook(["a", "b"]), "xl/worksheets/sheet1.xml", before, filling)


def slide(filling):
    return stuffed(files.slides(("a", "b", "")), "ppt/slides/slide1.xml", b"</p:spTree>", filling)


TOO_LARGE = {
    "empty elements.docx": lambda: files.word("<w:p/>" * 11_000_000),
    "one long run.docx": lambda: files.word(files.paragraph("word " * 5_000_000)),
    "unpacks to 120 MB.docx": lambda: files.word(" " * 120_000_000),
    "empty elements.xlsx": lambda: sheet(b"<row/>" * 11_000_000),
    "one long row.xlsx": lambda: sheet(b"<row>" + b"<c/>" * 3_000_000 + b"</row>"),
    "far cells.xlsx": lambda: sheet(b'<row><c r="XFD1"><v>1</v></c></row>' * 1000),
    "short rows.xlsx": lambda: sheet(b"<row><c><v>1</v></c></row>" * 1_000_000),
    "empty elements.pptx": lambda: slide(b"<p:sp/>" * 11_000_000),
    "short rows.csv": lambda: b"a,b\n" + b"1,2\n" * 4_000_000,
    "empty cells.csv": lambda: b"a" + b"," * 19_000_000,
    "short rows.json": lambda: b"[" + b"[1]," * 4_000_000 + b"1]",
    "empty elements.html": lambda: b"<p>a" + b"<br>" * 11_000_000,
    "short lines.txt": lambda: b"a\n" * 9_000_000,
    "short cues.vtt": lambda: b"WEBVTT\n\n" + b"00:01 --> 00:02\na\n\n" * 1_000_000,
    "short messages.mbox": lambda: b"From a\nTo: b\n\nc\n" * 1_000_000,
    "short lines.eml": lambda: files.mail("a\n" * 9_000_000).encode(),
}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems don't enforce the cap.")
@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_file_past_a_limit_is_refused_within_500_mb(name, tmp_path):
    (path := tmp_path / name).write_bytes(TOO_LARGE[name]())
    done = subprocess.run([sys.executable, "-c", _READER, path], capture_output=True, text=True, timeout=300)
    path.unlink()
    assert done.stdout.startswith(f"{path}: The document is too large: over "), done.stderr
