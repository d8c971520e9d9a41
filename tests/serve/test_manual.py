import re
import subprocess
import sys
from pathlib import Path

from heedful.serve.tokens import Grant

MODEL = """
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda

class model:
    bind_tools = lambda _: RunnableLambda(lambda messages: AIMessage(" ".join(messages[-1].text.split())))
"""


def test_each_clients_lines_run_as_they_are_written(serve, tmp_path):
    url = serve(tmp_path / "app.heed", grants={"agent-...": Grant(False, ("*",))})
    page = (Path(__file__).parents[2] / "docs/serving.md").read_text()
    program = "\n".join(re.findall(r"```python\n(.*?)```", page, re.S)).replace("http://127.0.0.1:8765", url)
    done = subprocess.run(
        [sys.executable, "-c", MODEL + program], cwd=tmp_path, capture_output=True, text=True
    )
    assert ["number 12" in line for line in done.stdout.splitlines()] == [True] * 5, done.stdout + done.stderr
