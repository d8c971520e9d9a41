"""A table gives the same rows, whichever format it was saved in."""

import docx
import pytest
from pptx.util import Inches
from support import files
from support.files import read, spans


def as_docx(rows):
    table = (document := docx.Document()).add_table(len(rows), len(rows[0]))
    for cell, words in zip(table._cells, sum(rows, []), strict=True):
        cell.text = words
    return files.saved(document)


def as_pptx(rows):
    def add(slide):
        table = slide.shapes.add_table(len(rows), len(rows[0]), 0, 0, Inches(5), Inches(3)).table
        for cell, words in zip(table.iter_cells(), sum(rows, []), strict=True):
            cell.text = words

    return files.slides(("", "", ""), change=add)


def as_ruled_pdf(rows):
    xs, ys = [66 + 120 * n for n in range(len(rows[0]) + 1)], [714 - 20 * n for n in range(len(rows) + 1)]
    return files.pdf([lambda canvas: canvas.grid(xs, ys), *files.grid(*rows)])


SAVERS = {
    "commas.csv": lambda rows: "\r\n".join(map(",".join, rows)),
    "semicolons.csv": lambda rows: "sep=;\n" + "\n".join(map(";".join, rows)),
    "a.tsv": lambda rows: "\n".join(map("\t".join, rows)).encode("utf-16"),
    "a.html": lambda rows: "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in rows),
    "a.docx": as_docx,
    "a.xlsx": lambda rows: files.workbook(*rows),
    "a.pptx": as_pptx,
    "plain.pdf": lambda rows: files.pdf(files.grid(*rows)),
    "ruled.pdf": as_ruled_pdf,
}
TABLES = {
    "an empty cell": (
        "Day,Task,Hours/Monday,Mowing,2/,Weeding,3",
        ["Day: Monday; Task: Mowing; Hours: 2", "Task: Weeding; Hours: 3"],
    ),
    "a header of two rows": (
        "Town,Rain,/,June,July/Bergen,130,150/Turin,90,55",
        ["Town: Bergen; Rain June: 130; Rain July: 150", "Town: Turin; Rain June: 90; Rain July: 55"],
    ),
    "a form": (
        "Tenant,Ann Lee/Rent,900/Start,1 May/Landlord,Bob Ray",
        ["Tenant: Ann Lee", "Rent: 900", "Start: 1 May", "Landlord: Bob Ray"],
    ),
    "no header": (
        "Ann,1990,Leeds/Bob,1985,York/Cy,2001,Hull",
        ["Ann; 1990; Leeds", "Bob; 1985; York", "Cy; 2001; Hull"],
    ),
    "years as names": ("Item,2023,2024/Tea,130,150", ["Item: Tea; 2023: 130; 2024: 150"]),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("table", TABLES)
def test_each_value_is_under_its_own_name(table, name):
    rows, expected = TABLES[table]
    found = spans(SAVERS[name]([row.split(",") for row in rows.split("/")]), name)
    assert found[name == "a.xlsx" :] == expected  # A sheet's name comes first.


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            "<tr><th rowspan=2>Town<th colspan=2>Rain<tr><th>June<th>July<tr><td>Turin<td>90<td>55",
            ["Town: Turin; Rain June: 90; Rain July: 55"],
        ),
        (
            "<tr><th>Year<th>Month<th>Rain<tr><th rowspan=2>2025<tr><td>May<td>90",
            ["Year: 2025", "Year: 2025; Month: May; Rain: 90"],
        ),
        ("<tr><th>Status<td>Listed<tr><th>Seat<td>Turku", ["Status: Listed", "Seat: Turku"]),
    ],
)
def test_merged_cells_and_labels_down_the_side(table, expected):
    assert spans(f"<table>{table}</table>", "a.html") == expected


def test_a_first_row_that_could_be_data_gets_a_warning():
    assert "first row" in read("Maria Ruiz,Leeds\nJohn Hay,York\nAnn Lee,Hull", "a.csv").warnings[0]
