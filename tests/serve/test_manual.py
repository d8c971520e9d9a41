import re
import subprocess
import sys
from pathlib import Path

from heedful.serve.tokens import Grant

MODEL = """
from langchain_core.language_models import SimpleChatModel

class Echo(SimpleChatModel):
    _llm_type = property(lambda _: "echo")

    def _call(self, messages, *_, **__):
        return " ".join(messages[-1].text.split())

    def bind_tools(self, *_, **__):
        return self

model = Echo()
"""


def test_each_clients_lines_run_as_they_are_written(serve, tmp_path):
    url = serve(tmp_path / "app.heed", grants={"agent-...": Grant(False, ("*",))})
    page = (Path(__file__).parents[2] / "docs/serving.md").read_text()
    program = "\n".join(re.findall(r"```python\n(.*?)```", page, re.S)).replace("http://127.0.0.1:8765", url)
    done = subprocess.run(
        [sys.executable, "-c", MODEL + program], cwd=tmp_path, capture_output=True, text=True
    )
    assert ["number 12" in line for line in done.stdout.splitlines()] == [True] * 6, done.stdout + done.stderr
