"""Every way in to a memory, behind the same three calls. Results are JSON values."""

import asyncio
import contextlib
import io
import json
import sys
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import httpx
import mcp
import openai
import psycopg

from heedful import Memory, cli
from heedful.langgraph import memory_tools
from heedful.records import plain
from heedful.serve.mcp import make_server

GATE = "openai:words"
HTTP = httpx.Client(timeout=120)


def command(*words, stdin=b"", terminal=False):
    """Runs `heedful` in this process, where the models are loaded. Returns its exit code and both outputs."""
    out, err, given = io.StringIO(), io.StringIO(), io.TextIOWrapper(io.BytesIO(stdin))
    given.isatty = lambda: terminal
    with (
        mock.patch.multiple(sys, argv=["heedful", *map(str, words)], stdin=given),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            code = cli.main() or 0
        except SystemExit as stop:
            code = stop.code
    return code, out.getvalue(), err.getvalue()


def stored_bytes(location):
    """Every file of an SQLite store; every live row of a PostgreSQL one."""
    if not str(location).startswith("postgres"):
        return b"".join(file.read_bytes() for file in Path(location).parent.iterdir()).lower()
    with psycopg.connect(location) as db:
        tables = db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'heedful'").fetchall()
        rows = [
            row
            for (table,) in tables
            for (row,) in db.execute(f"SELECT t::text FROM heedful.{table} t ORDER BY 1")
        ]
    return "\n".join(rows).encode().lower()


class Python:
    gate = GATE

    def __init__(self, location, serve):
        self.location, self.serve = location, serve

    def open(self, scope):
        return Memory(self.location, scope=scope, gate=self.gate)

    def learn(self, scope, text, instruction=None):
        with self.open(scope) as memory:
            memory.learn(text, instruction)

    def query(self, verb, scope, question):
        with self.open(scope) as memory:
            return plain(getattr(memory, verb)(question))


class BuiltInGate(Python):
    """With the real gate in place of the one that goes by keywords."""

    gate = None


class CommandLine(Python):
    def _run(self, scope, *words, stdin=b""):
        code, out, err = command(*words, "--store", self.location, "--scope", scope, "--json", stdin=stdin)
        assert code == 0, err
        return json.loads(out)

    def learn(self, scope, text, instruction=None):
        self._run(
            scope,
            "learn",
            "-",
            "--gate",
            GATE,
            *(["-i", instruction] if instruction else []),
            stdin=text.encode(),
        )

    def query(self, verb, scope, question):
        return self._run(scope, verb, question)


class Rest(Python):
    def __init__(self, location, serve):
        super().__init__(location, serve)
        self.url = serve(location, gate=GATE)

    def _post(self, scope, verb, **body):
        return (
            HTTP.post(f"{self.url}/v1/scopes/{quote(scope, safe='')}/{verb}", json=body)
            .raise_for_status()
            .json()
        )

    def learn(self, scope, text, instruction=None):
        self._post(scope, "learn", document=text, instruction=instruction)

    def query(self, verb, scope, question):
        return self._post(scope, verb, question=question)


class Proxy(Rest):
    """It learns by chatting. An answer's text is the chat's own; its evidence, which a chat lacks, is REST's."""

    def __init__(self, location, serve):
        super().__init__(location, serve)
        self._urls = {None: self.url}

    def _chat(self, scope, text, instruction):
        if instruction not in self._urls:
            self._urls[instruction] = self.serve(self.location, gate=GATE, instruction=instruction)
        base = f"{self._urls[instruction]}/v1/scopes/{quote(scope, safe='')}"
        client = openai.OpenAI(base_url=base, api_key="none", max_retries=0, http_client=HTTP)
        reply = client.chat.completions.create(model="heedful", messages=[{"role": "user", "content": text}])
        return reply.choices[0].message.content

    def learn(self, scope, text, instruction=None):
        self._chat(scope, text, instruction or "learn all")

    def query(self, verb, scope, question):
        return super().query(verb, scope, question) | (
            {"text": self._chat(scope, question, None)} if verb == "ask" else {}
        )


class Mcp(Python):
    def _call(self, scope, tool, **arguments):
        async def call(memory):
            async with mcp.Client(make_server(memory, None)) as client:
                return await client.call_tool(tool, arguments)

        with self.open(scope) as memory:
            result = asyncio.run(call(memory))
        assert not result.is_error, result.content
        return result.structured_content

    def learn(self, scope, text, instruction=None):
        self._call(scope, "learn", text=text, instruction=instruction)

    def query(self, verb, scope, question):
        return self._call(scope, verb, question=question)


class LangGraph(Mcp):
    def _call(self, scope, tool, **arguments):
        with self.open(scope) as memory:
            call = {"type": "tool_call", "id": "1", "name": tool, "args": arguments}
            return {one.name: one for one in memory_tools(memory)}[tool].invoke(call).artifact


INTERFACES = [Python, BuiltInGate, CommandLine, Rest, Proxy, Mcp, LangGraph]
