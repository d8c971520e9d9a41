"""Every experiment runs at its smallest size, and the docs show what the recorded runs found."""

import importlib.util
import json
import re
from pathlib import Path

import pytest
from support import papers
from support.interfaces import command

from heedful import HeedfulError
from heedful.lab import report, stats
from heedful.lab.experiments import steering
from heedful.lab.facts import counterfact
from heedful.lab.gate import corpus
from heedful.lab.runs import experiments

ROOT = Path(__file__).parent.parent
NEED_DATA = {
    "counterfact",
    "cuad",
    "gate-train",
    "locomo",
    "longmemeval",
    "molweni",
    "mquake",
    "presidio",
    "readers",
    "recall-train",
    "reversal",
    "speed-recall",
    "speed-scale",
    "speed-write",
    "tennis",
    "xquad",
}


@pytest.mark.parametrize("name", experiments())
def test_an_experiment_records_its_figures_with_command_seed_and_hardware(name, request, tmp_path):
    flags = ["--data", request.getfixturevalue("data")] if name in NEED_DATA else []
    if name.startswith("neural"):
        flags = ["--data", request.getfixturevalue("invented_data")]
        if name not in ("neural-cost", "neural-prose", "neural-shipped", "neural-store"):
            flags += ["--set", f"backbone={request.getfixturevalue('tiny_backbone')}"]
    if name == "vector-index":
        request.getfixturevalue("monkeypatch").setenv(
            "DATABASE", request.getfixturevalue("cluster").new_database()
        )
        flags = ["--set", "postgres=DATABASE"]
    if name in ("speed-recall", "speed-write") and not importlib.util.find_spec("mem0"):
        pytest.skip("Needs the bench extra.")
    code, out, err = command("lab", "run", name, "--preset", "smoke", "--out", tmp_path, *flags)
    assert code == 0, err
    result = json.loads((tmp_path / f"{name}.json").read_text())
    assert all(result["tables"].values()) and result["hardware"] and f"{name} --preset smoke --seed 0" in out
    if name.startswith(("latent", "neural", "online")):
        papers.CHECKS[name](*papers.plain(result["tables"]))
    for row in next(iter(result["tables"].values())) if name == "load" else ():
        assert row["writes lost"].startswith("0 of") and row["error replies"] == row["crossed scopes"] == 0
    assert command("lab", "report", "--out", tmp_path)[0] == 0
    assert "<table>" in (tmp_path / "report.html").read_text()


def test_a_figure_in_a_page_is_one_cell_of_a_result(tmp_path):
    rows = [{"model": "ours", "right": {"value": 0.876}}, {"model": "theirs", "right": 0.5}]
    (tmp_path / "quiz.json").write_text(
        json.dumps({"name": "quiz", "tables": {"Easy": rows, "Hard": rows[1:]}})
    )
    page = (
        "<!-- figure: quiz; ours; right -->{}<!-- end -->, <!-- figure: quiz; Hard; right -->{}<!-- end -->"
    )
    assert report.refresh(page.format("", "9"), tmp_path) == page.format("0.88", "0.50")
    with pytest.raises(HeedfulError, match="2 figures"):
        report.refresh("<!-- figure: quiz; theirs; right --><!-- end -->", tmp_path)


def test_tables_wait_for_their_run_but_never_outlive_it(tmp_path):
    waiting = f"<!-- results: trust -->\n{report.NOT_MEASURED}<!-- end -->"
    assert report.refresh(waiting, tmp_path) == waiting
    assert "heedful lab run trust" in (filled := report.refresh(waiting, ROOT / "results"))
    with pytest.raises(HeedfulError, match="there is no"):
        report.refresh(filled, tmp_path)


def test_the_report_passes_over_json_that_is_no_result_and_names_a_damaged_file(tmp_path):
    (tmp_path / "trust.json").write_bytes((ROOT / "results" / "trust.json").read_bytes())
    (tmp_path / "recall.json").write_text('{"ranking": {}}')
    (tmp_path / "list.json").write_text("[1]")
    assert re.findall("<h2>(.*?)</h2>", report.html_page(tmp_path)) == ["trust"]
    (tmp_path / "cut.json").write_text('{"name": ')
    code, _, err = command("lab", "report", "--out", tmp_path)
    assert code and "cut.json can't be read" in err


def test_an_interval_is_wilsons():
    assert stats.share([True] * 8 + [False] * 2) == {"value": 0.8, "low": 0.4902, "high": 0.9433, "n": 10}


def test_the_training_corpus_has_no_test_document_and_no_held_out_category():
    text = "\n".join(file.read_text() for file in corpus.FOLDER.rglob("*.txt"))
    cases = [case for name in ("blind", "harder", "everyday") for case in steering.load(name)]
    assert len(cases) == 190
    assert not any(
        len(span["text"]) > 50 and span["text"] in text for case in cases for span in case["spans"]
    )
    topic = r"^[TI] .*|^\w+ = .*|\{[^{}\n]*"
    assert not [one for one in re.findall(topic, text, re.M) if re.search("religio|continent", one, re.I)]


def test_no_training_fact_is_of_a_held_out_category(data):
    facts = counterfact.load(data / "counterfact", "train")
    used = {counterfact.categories().get(target) for fact in facts for target in (fact.new, fact.true)}
    assert len(used - {None}) == 12 and not used & counterfact.HELD_OUT.keys()
