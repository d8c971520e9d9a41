import json

import pytest
from support.interfaces import command

from heedful.online import Experts

CLEAN = "day,Ann,Bob,Cy,rain\nMon,0.9,0.25,1,1\nTue,0.1,,1,0\nWed,0.8,0.5,0,1\n"


@pytest.fixture
def run(tmp_path):
    def table(data, *flags):
        (file := tmp_path / "table.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        code, out, err = command("experts", file, "--outcome", "rain", "--json", *flags)
        return code, {row["name"]: row for row in map(json.loads, out.splitlines())}, err

    return table


def test_the_figures_are_those_of_experts_given_the_same_rows(run):
    experts, errors = Experts(3), []
    for forecasts, outcome in (([0.9, 0.25, 1], 1), ([0.1, None, 1], 0), ([0.8, 0.5, 0], 1)):
        errors.append((experts.predict(forecasts) - outcome) ** 2)
        experts.update(forecasts, outcome)
    _, rows, err = run(CLEAN)
    assert [rows[name]["weight"] for name in ("Ann", "Bob", "Cy")] == pytest.approx(experts.weights)
    assert (rows["combination"]["loss"], rows["Ann"]["loss"]) == pytest.approx((sum(errors) / 3, 0.02))
    assert "not forecasts: day." in err


@pytest.mark.parametrize(
    "saved",
    [
        "Forecasts;;;;\r\nday;Ann;Bob;Cy;Rain\r\nMon;0,9;25 %;yes;Yes\r\nTue;0,1;n/a;TRUE;no\r\nWed;0,8;50%;no;y\r\n",
        CLEAN.replace(",", "\t").encode("utf-16"),
        "\ufeff" + CLEAN + "Total,1.8,0.75,2,2\n\n",
        CLEAN.replace("0.9", "０.９").replace(",,", ",#DIV/0!,"),
        CLEAN + "Thu,0.5,0.5,1,\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_figures(run, saved):
    assert run(saved)[:2] == run(CLEAN)[:2]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("a,b\n0.5,1\n", "no column named 'rain'"),
        ("a,rain\n0.5,maybe\n", "'maybe'"),
        ("a,rain\n7,1\n", "No column holds forecasts"),
        ("a,rain\n", "no outcomes"),
        ("", "no column"),
    ],
)
def test_a_table_that_cant_be_used_is_named(run, table, cause):
    code, _, err = run(table)
    assert code == 2 and cause in err


def test_the_trained_engine_scores_as_trained_experts_given_the_same_rows(run):
    experts, errors = Experts(3, "trained"), []
    for forecasts, outcome in (([1, 0, None], 1), ([None, 1, 0], 0), ([1, 0, 1], 1)):
        errors.append((experts.predict(forecasts) - outcome) ** 2)
        experts.update(forecasts, outcome)
    _, rows, _ = run("a,b,c,rain\nyes,no,,yes\n,,,no\n,1,0,0\n1,1,1,\n1,0,1,1\n", "--engine", "trained")
    assert (rows["combination"]["loss"], rows["combination"]["rows"]) == (pytest.approx(sum(errors) / 3), 3)
    assert rows["b"] == {"name": "b", "weight": None, "loss": 1, "rows": 3}


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        (CLEAN, [], "Ann has 0.9 in row 1"),
        ("a,b,rain\n1,0,1\n1,0,0.5\n", [], "The outcome has 0.5 in row 2"),
        ("a,rain\n1,1\n", [], "2 to 16 experts, not 1"),
        ("a,b,rain\n1,0,1\n", ["--learning-rate", "1"], "no weights"),
        ("a,b,rain\n1,0,1\n", ["--plot", "a.png"], "no weights"),
    ],
)
def test_what_the_trained_engine_cant_take_is_named(run, table, flags, cause):
    code, _, err = run(table, "--engine", "trained", *flags)
    assert code == 2 and cause in err


def test_the_plot_is_drawn_whatever_the_names(run, tmp_path):
    assert run(CLEAN.replace("Ann", "$\\odd{$"), "--plot", tmp_path / "a.png")[0] == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_on_the_tennis_odds_the_combination_is_no_worse_than_the_mean(data):
    out = command("experts", data / "tennis" / "forecasts.csv", "--outcome", "a_won", "--json")[1]
    mean, combination = (json.loads(line)["loss"] for line in out.splitlines()[-2:])
    assert combination <= mean
