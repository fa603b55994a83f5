"""What a response says, without a browser."""

import re
from html import unescape
from html.parser import HTMLParser

from django.db import connection
from django.test.utils import CaptureQueriesContext

HTMX = {"HX-Request": "true"}


class Html(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self._text = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._text.append(data)

    @property
    def text(self):
        return re.sub(r"\s+", " ", "".join(self._text)).strip()

    @property
    def tags(self):
        return {tag for tag, _ in self.elements}

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]


def post(client, path, **form):
    """As htmx does."""
    return client.post(path, form, headers=HTMX)


def refusal(response):
    """Its status, and the sentence that the page shows beside the form."""
    [sentence] = re.findall(r"<p data-problem>(.*?)</p>", response.text, re.DOTALL)
    return response.status_code, unescape(sentence)


def read(client, path, **options):
    response = client.get(path, **options)
    assert response.status_code == 200, response.text
    return Html(response.text)


def count_queries(client, path):
    with CaptureQueriesContext(connection) as queries:
        read(client, path)
    return len(queries)
