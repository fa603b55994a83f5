"""The reference, as a member reads it."""

import pytest
from lxml import html

from signoff.openapi.document import document


@pytest.mark.thorough
def test_its_links_lead_from_the_tokens_page_to_every_route_and_object(cast, signed_in):
    client, pages, waiting = signed_in(cast.owner), {}, ["/accounts/tokens"]
    while waiting:
        response = client.get(address := waiting.pop())
        assert response.status_code == 200, address
        page = pages[address] = html.fromstring(response.content)
        links = set(page.xpath("//a[starts-with(@href, '/reference')]/@href"))
        waiting += links - {*pages, *waiting}
    ids = [id for page in pages.values() for id in page.xpath("//details/div/@id")]
    decision = pages["/reference/routes/inbox"].get_element_by_id("decide_approval").text_content()

    paths = document()["paths"].values()
    assert sorted(ids) == sorted(each["operationId"] for path in paths for each in path.values())
    assert """-d '{"decision": "approve", "digest": "DIGEST"}'""" in decision
    assert "stale_digest" in decision
    assert "The final answer." in pages["/reference/objects/Turn"].text_content()


def test_it_needs_a_member_and_a_page_that_exists(cast, signed_in):
    assert signed_in(None).get("/reference").status_code == 302
    for address in ("routes/nothing", "objects/Nothing"):
        assert signed_in(cast.owner).get(f"/reference/{address}").status_code == 404
