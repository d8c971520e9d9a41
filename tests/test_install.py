"""What a plain install needs, and what it says when an extra is missing."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
HEAVY = ("torch", "transformers", "sentence_transformers", "onnx")


def without_extras(program, folder):
    """Runs a program in which the heavy packages can't be imported."""
    hidden = f"import sys; sys.modules.update(dict.fromkeys({HEAVY}))\n"
    return subprocess.run(
        [sys.executable, "-c", hidden + program], cwd=folder, capture_output=True, text=True
    )


def command(*words):
    return f"from heedful.cli import main; sys.argv[1:] = {words}; main()"


def test_forecasts_are_combined(tmp_path):
    (tmp_path / "rain.csv").write_text("ann,ben,rained\n0.9,0.2,1\n0.1,0.7,0\n")
    done = without_extras(command("experts", "rain.csv", "--outcome", "rained"), tmp_path)
    assert done.returncode == 0 and "ann" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("program", "extra"),
    [
        ("import heedful.neural", "neural"),
        ("import heedful; heedful.Memory('a.heed', reader='neural')", "neural"),
        ("import heedful; heedful.Memory('a.heed', reader='local')", "neural"),
        ("from heedful.online import Experts; Experts(4, engine='trained')", "neural"),
        ("from heedful.online import QLearner; QLearner(2, 2, engine='trained')", "neural"),
        ("import heedful; heedful.Memory('a.heed', encoder='.').learn('A note.')", "encoders"),
        (command("lab", "run", "latent-reversals"), "lab"),
    ],
)
def test_a_missing_extra_gives_its_install_command(program, extra, tmp_path):
    assert without_extras(program, tmp_path).stderr.strip().endswith(f'pip install ".[{extra}]"')


def test_every_package_that_is_imported_is_declared():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [names for extra, names in project["optional-dependencies"].items() if extra != "dev"]
    declared = {plain(name) for names in (project["dependencies"], *extras) for name in names}
    nodes = [node for file in (ROOT / "src").rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"heedful"}
    providers = packages_distributions()
    assert [name for name in packages if not declared & set(map(plain, providers.get(name, [name])))] == []
