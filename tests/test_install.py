"""What a plain install needs, and what it says when an extra is missing."""

import ast
import functools
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
providers = functools.cache(packages_distributions)


def brought_by(requirements, extra=""):
    """The distributions that pip installs for these, at any depth."""
    found = set()
    for one in map(Requirement, requirements):
        if not one.marker or one.marker.evaluate({"extra": extra}):
            found.add(canonicalize_name(one.name))
            found.update(*(brought_by(requires(one.name) or [], name) for name in one.extras or [""]))
    return found


@functools.cache
def only_in_extras():
    plain = brought_by(PROJECT["dependencies"]) | {"heedful"}
    absent = {name for name, by in providers().items() if plain.isdisjoint(map(canonicalize_name, by))}
    return sorted(absent - sys.stdlib_module_names)


def python(program, folder):
    return subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True)


def without_extras(program, folder):
    """Runs a program that can import only what a plain install has."""
    return python(f"import sys; sys.modules.update(dict.fromkeys({only_in_extras()}))\n{program}", folder)


def command(*words):
    return f"from heedful.cli import main; sys.argv[1:] = {words}; main()"


def test_the_demo_runs_and_says_how_to_add_the_neural_reader(tmp_path):
    done = without_extras(command("demo"), tmp_path)
    assert done.returncode == 0, done.stderr
    assert 'pip install ".[neural]"' in done.stdout and '{"reply": "Invoices' in done.stdout


def test_the_modules_of_the_plain_install_need_no_extra(tmp_path):
    source = ROOT / "src"
    files = [
        file.relative_to(source).with_suffix("")
        for folder in ("cli", "intake", "learn", "readers", "recall", "steering", "store", "text")
        for file in (source / "heedful" / folder).rglob("[a-z]*.py")
        if not file.name.startswith("postgres")
    ]
    done = without_extras("import " + ", ".join(".".join(file.parts) for file in files), tmp_path)
    assert done.returncode == 0, done.stderr


def test_no_default_path_imports_torch_even_where_it_is_installed(tmp_path):
    program = """if True:
        import sys
        from heedful import Memory
        from heedful.online import Experts, QLearner
        with Memory("a.heed") as memory:
            memory.set_policy("Never store phone numbers.")
            memory.learn("The shop opens at nine.", "Learn the opening hours.", source="door")
            memory.append("chat", [{"role": "user", "content": "The shop opens at ten."}], source="Ann")
            memory.ask("When does the shop open?")
            memory.feedback("When does the shop open?", "At ten.")
            memory.revise("Refuse questions about salaries.")
            memory.dump("a.jsonl")
            memory.load("a.jsonl")
        Experts(2).update([1, 0], outcome=1)
        QLearner(2, 2).act(0)
        print(*sys.modules)"""
    done = python(program, tmp_path)
    assert {"onnxruntime", "torch", "transformers"} & set(done.stdout.split()) == {"onnxruntime"}, done.stderr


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
        (command("serve"), "serve"),
        (command("mcp"), "mcp"),
        ("import heedful.langgraph", "langgraph"),
        ("import heedful; heedful.Memory('postgresql:///unused')", "postgres"),
    ],
)
def test_a_missing_extra_gives_its_install_command(program, extra, tmp_path):
    assert without_extras(program, tmp_path).stderr.strip().endswith(f'pip install ".[{extra}]"')


def test_every_package_that_is_imported_is_declared():
    extras = [names for extra, names in PROJECT["optional-dependencies"].items() if extra != "dev"]
    listed = [Requirement(one) for names in (PROJECT["dependencies"], *extras) for one in names]
    declared = {canonicalize_name(one.name) for one in listed}
    nodes = [node for file in (ROOT / "src").rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"heedful"}
    sources = {name: map(canonicalize_name, providers().get(name, [name])) for name in packages}
    assert [name for name, by in sources.items() if declared.isdisjoint(by)] == []
