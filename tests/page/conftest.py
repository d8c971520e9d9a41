import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.browser import PATIENCE, Tab
from support.interfaces import GATE

from heedful import Memory


@pytest.fixture(scope="module")
def browser():
    """Closed after each module, since `asyncio.run` fails in other tests while Playwright's event loop runs."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Needs Chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def store(path):
    return str(path)


@pytest.fixture
def memory(store, endpoint):
    """With the gate that goes by keywords: see `FakeEndpoint`."""
    with Memory(store, gate=GATE) as opened:
        yield opened


@pytest.fixture
def url(serve, store, endpoint):
    return serve(store, gate=GATE)


@pytest.fixture
def visit(browser):
    """Opens tabs of one window. No script may fail in them, and none may call another host."""
    context, faults = browser.new_context(viewport={"width": 1200, "height": 800}), []
    context.set_default_timeout(PATIENCE * 1000)
    context.on("weberror", lambda error: faults.append(error.error.stack))
    context.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))

    def open_tab(url, view=None):
        tab = Tab(context.new_page())
        tab.page.goto(url)
        expect(tab("main:visible, #token-form:visible")).to_be_visible()
        if view:
            tab.go(view)
        return tab

    yield open_tab
    context.close()
    assert faults == []
