"""`heedful serve` and `heedful mcp`."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from heedful.cli import options
from heedful.errors import InputError, installed, require

_NOT_LEARNING = (
    "Nothing will be learned from chats, but what a user asks to have remembered, unless their scope has a policy. "
    'To change that, add an instruction: -i "Learn my preferences."'
)
_standing = click.option(
    "-i", "--instruction", help="A standing instruction, for all that agents give it to learn."
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True)
@click.option(
    "--tokens", type=click.Path(path_type=Path), metavar="FILE", help="Tokens, with their scopes and rights."
)
@click.option("--no-auth", is_flag=True, help="No tokens: whoever can reach loopback is the owner.")
@click.option(
    "--allow-host", "hosts", multiple=True, metavar="NAME", help="A name that clients reach the server by."
)
@click.option("--upstream", metavar="URL", help="Where chat requests go. Its key is HEEDFUL_UPSTREAM_KEY.")
@click.option("--scope", help="The scope of chat requests that name none.")
@click.option("--max-body", type=click.IntRange(1), default=32_000_000, show_default=True, help="In bytes.")
@click.option(
    "--max-queue",
    type=click.IntRange(1),
    default=64,
    show_default=True,
    help="A token's requests that wait for Heedful.",
)
@click.option(
    "--max-open",
    type=click.IntRange(1),
    default=400,
    show_default=True,
    help="A token's requests, uploads and streams included.",
)
@click.option(
    "--body-timeout",
    type=click.IntRange(1),
    default=30,
    show_default=True,
    help="Seconds for a request's body to arrive.",
)
@click.option(
    "--grace",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="Seconds that open requests get after SIGTERM.",
)
@_standing
@options.shared
@options.reader
@options.gate
@options.encoder
@options.store
def serve(
    host: str, port: int, tokens: Path | None, no_auth: bool, hosts: tuple[str, ...], **given: Any
) -> None:
    """Serve the page, the REST routes, MCP, and a chat endpoint for OpenAI's and Anthropic's clients.

    HEEDFUL_TOKEN, if it is set, is an owner's token for every scope. With neither it nor --tokens, the first
    start makes an owner's token and an agent's, and each start prints them.

    \b
    heedful serve
    heedful serve --upstream http://localhost:11434/v1 -i "Learn my preferences."
    heedful serve --host 0.0.0.0 --tokens tokens.toml --store postgresql://db/heedful
    """
    installed("serve", "cachetools", "fastapi", "httpx2", "mcp", "uvicorn")
    from heedful.serve.app import listen, make_server
    from heedful.serve.service import Settings, open_memory
    from heedful.serve.tokens import EVERYTHING, checked_secret, own_file, own_tokens, read_tokens

    grants = read_tokens(tokens) if tokens else {}
    if "HEEDFUL_TOKEN" in os.environ:
        grants[checked_secret(os.environ["HEEDFUL_TOKEN"])] = EVERYTHING
    if no_auth and grants:
        raise InputError("--no-auth can't be used with --tokens or HEEDFUL_TOKEN.")
    own = {} if no_auth or grants else own_tokens()
    key = os.environ.get("HEEDFUL_UPSTREAM_KEY", "").strip()
    settings = Settings(grants=grants or own, hosts=tuple(map(str.lower, hosts)), upstream_key=key, **given)
    with listen(settings, host, port) as bound:
        server = make_server(settings)
        address = f"http://{f'[{host}]' if ':' in host else host}:{bound.getsockname()[1]}/"
        # Only the tokens that Heedful made are printed. A browser never sends what follows the #.
        owner, agent = (next((s for s in own if own[s].owner is rights), None) for rights in (True, False))
        scope = quote(settings.scope or "default", safe="")
        link = (
            address
            + (f"?scope={scope}" if settings.scope else "")
            + (f"#token={quote(owner, safe='')}" if owner else "")
        )
        lines = [
            f"Heedful is at {link}",
            f'An agent connects with base_url="{address}v1/scopes/{scope}", api_key="{agent or "TOKEN"}"',
        ]
        lines += [f"The tokens are in {own_file()}."] if own else []
        with open_memory(settings, settings.scope or "default") as memory:
            lines += [] if settings.instruction or memory.policy or memory.store_policy else [_NOT_LEARNING]
        click.echo("\n".join(lines), err=True)
        server.run([bound])


@click.command()
@click.option("--scope", default="default", show_default=True, help="Whose memory.")
@_standing
@options.shared
@options.reader
@options.gate
@options.encoder
@options.store
def mcp(instruction: str | None, **given: Any) -> None:
    """Give an MCP host the tools learn, append, recall, ask, feedback and forget, over standard input and output.

    \b
    heedful mcp --scope me -i "Learn my preferences. Never store passwords."
    """
    require("mcp.server", "mcp")
    import asyncio

    from heedful.serve.agent import check_standing
    from heedful.serve.mcp import serve_stdio

    with options.open_memory(**given) as memory:
        check_standing(memory, instruction)
        asyncio.run(serve_stdio(memory, instruction))
