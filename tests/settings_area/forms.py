"""Fills in and posts a page's form as a browser would."""

from html.parser import HTMLParser

from tests.web.reading import Html


class Form(HTMLParser):
    """The values that the page's main form would send, by name."""

    def __init__(self, client, path, source=None):
        super().__init__()
        self.client, self.path, self.values = client, path, {}
        self._open, self._name = None, None
        self.source = source or client.get(path).text
        self.feed(self.source.partition("<main")[2])

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        name = found.get("name")
        if tag == "input" and name:
            held = self.values.setdefault(name, [])
            if found.get("type") not in ("checkbox", "radio") or "checked" in found:
                held.append(found.get("value", "on" if "checked" in found else ""))
        elif tag in ("textarea", "select"):
            self._open, self._name = tag, name
            self.values.setdefault(name, []).append("" if tag == "textarea" else None)
        elif tag == "option" and self._open:
            held = self.values[self._name]
            if held[-1] is None or "selected" in found:
                held[-1] = found["value"]

    def handle_data(self, data):
        if self._open == "textarea":
            self.values[self._name][-1] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag == self._open:
            self._open = None

    def post(self, changes=None, *, to=None, **options):
        changes = changes or {}
        assert set(changes) <= set(self.values)
        return self.client.post(to or self.path, self.values | changes, **options)

    def refused(self, changes, status=400):
        """The form as it comes back."""
        response = self.post(changes)
        assert response.status_code == status
        return Form(self.client, self.path, response.text)

    @property
    def text(self):
        return Html(self.source).text

    @property
    def invalid(self):
        return {found["name"] for _, found in Html(self.source).elements if "aria-invalid" in found}
