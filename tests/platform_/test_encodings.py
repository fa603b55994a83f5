import pytest

from signoff.text import decode_text

TEXT = "Blåbær for 5 €"


@pytest.mark.parametrize("name", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_mark_says_more_than_a_declared_charset(name):
    assert decode_text(f"\ufeff{TEXT}".encode(name), "latin-1") == TEXT


def test_without_a_mark_a_text_is_as_declared_or_utf_8_or_windows_1252():
    assert decode_text(TEXT.encode("iso-8859-15"), "iso-8859-15") == TEXT
    assert decode_text(TEXT.encode(), "no-such-charset") == TEXT
    assert decode_text("Café".encode("cp1252")) == "Café"
    assert decode_text((TEXT * 500).encode()[:-1]) == (TEXT * 500)[:-1]
