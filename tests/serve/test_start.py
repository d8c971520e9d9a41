"""`heedful serve` as a process."""

import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from support.interfaces import HTTP, command

from heedful.serve.tokens import own_file, own_tokens


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    monkeypatch.setattr("heedful.serve.tokens.user_config_path", lambda *_, **__: tmp_path / "heedful")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


@pytest.fixture
def start():
    running = []

    def started(*words):
        words = [sys.executable, "-m", "heedful", "serve", "--port", "0", *words]
        running.append(process := subprocess.Popen(words, stderr=subprocess.PIPE, text=True))
        process.said = process.stderr.readline() + process.stderr.readline()
        process.url = re.search(r"http://[\d.:]+", process.said)[0]
        return process

    yield started
    for process in running:
        process.kill()
        process.communicate()


def test_the_first_start_makes_two_private_tokens_and_prints_how_to_use_them(start):
    server = start()
    owner = re.search(r"/#token=(\S+)", server.said)[1]
    base, agent = re.search(r'base_url="(.*)", api_key="(.*)"', server.said).groups()
    sent = (
        {},
        {"Authorization": f"Bearer {agent}"},
        {"Authorization": f"Bearer {owner}"},
        {"x-api-key": owner},
    )
    assert [HTTP.get(f"{base}/dump", headers=one).status_code for one in sent] == [401, 403, 200, 200]
    assert [model.id for model in openai.OpenAI(base_url=base, api_key=agent).models.list()] == ["heedful"]
    assert list(own_tokens()) == [owner, agent] and own_file().stat().st_mode & 0o777 == 0o600


def test_tokens_that_others_can_read_are_not_used():
    own_tokens()
    own_file().chmod(0o644)
    code, _, err = command("serve", "--port", "0")
    assert code and "Other users can read" in err


def test_no_auth_does_not_set_a_token_aside(monkeypatch):
    monkeypatch.setenv("HEEDFUL_TOKEN", "owner-0123456789ab")
    assert "can't be used with" in command("serve", "--no-auth")[2]


def test_no_auth_opens_loopback_and_sigterm_ends_the_server_after_the_grace(start, upstream):
    server, upstream.hung = start("--no-auth", "--grace", "1", "--upstream", upstream.url), True
    assert "Nothing will be learned" in server.stderr.readline()
    assert HTTP.get(f"{server.url}/v1/scopes/a/dump").status_code == 200 and not own_file().exists()
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(HTTP.post, f"{server.url}/v1/scopes/a/embeddings", json={"input": "Hi."})
        while not upstream.sent and not reply.done():
            time.sleep(0.01)
        server.terminate()
        assert server.wait(60) == -signal.SIGTERM and reply.result().status_code == 503


def test_no_tracing_hook_hears_of_a_scope_or_a_question(tmp_path):
    """In a process of its own, since a tracer can be set only once."""
    program = """
import threading, httpx
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from heedful.serve.app import Settings, listen, make_server

trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
bound = listen(settings := Settings("a.heed"), "127.0.0.1", 0)
threading.Thread(target=make_server(settings).run, args=([bound],), daemon=True).start()
call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "qztoolqz"}}
with trace.get_tracer("test").start_as_current_span("own"):
    for route, body in (("ask", {"question": "qzaskedqz"}), ("mcp", call)):
        url = f"http://127.0.0.1:{bound.getsockname()[1]}/v1/scopes/qzscopeqz/{route}"
        httpx.post(url, json=body, timeout=60, headers={"Accept": "application/json"}).raise_for_status()
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and '"own"' in done.stdout and "qz" not in done.stdout + done.stderr, (
        done.stderr
    )
