from pathlib import Path

from yarl import URL

from tests.rig.guides import follow_guide
from tests.rig.processes import free_port
from tests.scripted import call, say

GUIDE = Path(__file__).parents[2] / "docs/integration.md"


def test_each_example_of_the_integration_guide_does_what_it_shows(new_site, server, tmp_path):
    site = new_site(environment={"DJANGO_SETTINGS_MODULE": "tests.guide.brisk"}).start()
    server.script(call("caller__find_order", {"order": "7"}))
    server.respond_with(lambda request: say(str(request.results)))
    ports = {"8000": site.port, "8080": URL(server.origin).port, "9002": free_port()}

    follow_guide(GUIDE, tmp_path, site.environment, ports)

    assert "Traceback" not in site.web.log + (tmp_path / "desk.log").read_text()
