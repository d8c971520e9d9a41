"""`heedful serve` as a process."""

import re
import subprocess
import sys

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


def test_no_auth_opens_loopback(start, monkeypatch):
    assert HTTP.get(f"{start('--no-auth').url}/v1/scopes/a/dump").status_code == 200
    assert not own_file().exists()
    monkeypatch.setenv("HEEDFUL_TOKEN", "owner-0123456789ab")
    assert "can't be used with" in command("serve", "--no-auth")[2]
