"""Promise 7 below Python: ONNX Runtime is native code, whose sockets no audit hook sees."""

import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from heedful.models.catalog import COMMITS, MINILM

ISOLATED = ["unshare", "--map-root-user", "--net"]
SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY", "DO_NOT_TRACK")
USE = """
import os, sys
def switched_off_in_time(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(switched_off_in_time)
from heedful import Memory
with Memory(sys.argv[1]) as memory:
    memory.learn("A fever above 39 goes to the surgeon.", "Learn about fevers.")
    print(memory.ask("What fever goes to the surgeon?").status)
"""


def run(*command, **variables):
    """As for a user who has set no switch."""
    environment = {name: value for name, value in os.environ.items() if name not in SWITCHES} | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def traced(folder, program):
    """What a program prints, and each system call in which it or any of its threads names an address."""
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
        "-o",
        folder / "calls",
    ]
    done = run(*ISOLATED, *trace, sys.executable, "-c", program, folder / "traced.heed")
    assert done.returncode == 0, done.stderr
    return done.stdout, [call for call in (folder / "calls").read_text().splitlines() if "AF_INET" in call]


def test_7_with_no_way_out_learning_and_asking_try_no_address(memory, tmp_path):
    if (
        not (shutil.which("strace") and shutil.which("unshare"))
        or run(*ISOLATED, "strace", "true").returncode
    ):
        pytest.skip("Needs strace, and the right to make a network namespace.")
    memory.learn("A fever above 39 goes to the surgeon.", "Learn about fevers.")  # Fetches the models.
    memory.ask("What fever goes to the surgeon?")
    assert traced(tmp_path, USE) == ("answered\n", [])
    to_itself = (
        "import socket; s = socket.create_server(('', 0)); socket.socket().connect_ex(s.getsockname())"
    )
    assert traced(tmp_path, to_itself)[1], "the trace must be able to see a connection"


@pytest.mark.parametrize("first", ["", "import huggingface_hub.constants"])
def test_7_a_download_asks_for_the_pinned_commit_and_reports_nothing(first, tmp_path):
    asked = []

    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["User-Agent"]))
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        program = f"{first}\nfrom heedful.models import hub\nhub.folder({MINILM.name!r})"
        address = f"http://127.0.0.1:{server.server_port}"
        done = run(sys.executable, "-c", program, HF_ENDPOINT=address, HF_HUB_CACHE=str(tmp_path))
        server.shutdown()
    assert "Can't fetch the model" in done.stderr and asked
    for path, agent in asked:
        assert MINILM.name in path and COMMITS[MINILM.name] in path and "torch" not in agent
