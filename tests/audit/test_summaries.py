import pytest

from signoff.audit.summaries import summarise


@pytest.mark.parametrize("content", [[], "text", {}, {"entries": [1], "reason": "of a later day"}])
def test_an_entry_that_its_wording_cannot_read_is_shown_by_its_type(content):
    assert summarise({"type": "audit.erased", "actor": None, "content": content}) == "audit.erased"
