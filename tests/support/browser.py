"""The page in Chromium, driven as a person would drive it."""

from playwright.sync_api import expect

PATIENCE = 90
"""Seconds to wait for anything. No test depends on how quick the machine is."""
expect.set_options(timeout=PATIENCE * 1000)
_DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


class Held:
    """Keeps requests from the server, until they are released."""

    def __init__(self, page, pattern):
        self._page, self._routes, self._open = page, [], False
        page.route(pattern, lambda route: route.continue_() if self._open else self._routes.append(route))

    def wait(self):
        for _ in range(PATIENCE * 20):
            if self._routes:
                return self._routes[0]
            self._page.wait_for_timeout(50)
        raise AssertionError("The request was never made.")

    def release(self):
        self.wait()
        self._open = True
        for route in self._routes:
            route.continue_()


class Tab:
    def __init__(self, page):
        self.page, self.keys = page, page.keyboard

    def __call__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        within = self("dialog[open]") if self("dialog[open]").count() else self.page
        return within.get_by_role("button", name=name, exact=True)

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def answer(self, start):
        """Chooses in the dialog, once it is there."""
        self("dialog[open]").get_by_role("button", name=start).click()

    def field(self, label):
        return self.page.get_by_label(label).filter(visible=True)

    def fill(self, **fields):
        for label, value in fields.items():
            self(f"#{label.replace('_', '-')}").fill(value)

    def go(self, view):
        self("nav").get_by_role("button", name=view).click()

    def open(self, title):
        self.go("Documents")
        self("#documents-list").get_by_role("button", name=title, exact=True).click()
        expect(self("#document h2")).to_have_text(title)

    def span(self, words):
        return self(".span:visible").filter(has_text=words)

    def overrule(self, words, verdict):
        self.span(words).click()
        self.answer(verdict)

    def preview(self, **fields):
        self.fill(**fields)
        self.press("Preview")
        self.says("Choose any span")

    def save(self):
        self.press("Save")
        self.says("Saved as it was previewed.")

    def cancel(self):
        """Returns once the server has heard of it."""
        with self.page.expect_response(lambda reply: '"cancel":true' in (reply.request.post_data or "")):
            self.press("Cancel")

    def ask(self, question):
        self.fill(question=question)
        self.keys.press("Enter")
        return self("#answer")

    def says(self, words):
        expect(self("[role=status]:visible").filter(has_text=words)).to_be_visible()

    def drop(self, name, text):
        self.page.evaluate(_DROP, [name, text])
        expect(self("#chosen")).to_contain_text(name)

    def hold(self, route):
        return Held(self.page, f"**/v1/page/{route}?*")

    def freeze(self):
        """It no longer hears of changes, like a tab that has been asleep."""
        address = self.page.url.partition("?")[0] + "v1/page/state?scope=default"
        state = self.page.request.get(address).json()
        self.page.route("**/v1/page/state?*", lambda route: route.fulfill(json=state))
        # This overtakes any reply that is still on its way.
        self.page.evaluate("import('/page/state.js').then((module) => module.refresh())")


def verdicts(memory, id=None):
    """A document's spans, by default the only one's."""
    if id is None:
        (id,) = (one.document_id for one in memory.documents())
    return [(span.verdict, span.text.replace("\u2588", "")) for span in memory.receipt(id).spans]
