"""The text of PDF, Word and Excel files, and of web pages.

The parsers run in a child process. Nothing here imports Django, so that the child starts quickly.
"""

from agents.documents.formats import DocumentError, is_document
from agents.documents.reading import check_document, read_document, read_html

__all__ = ["DocumentError", "check_document", "is_document", "read_document", "read_html"]
