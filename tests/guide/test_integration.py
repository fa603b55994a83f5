from pathlib import Path

from tests.rig.guides import follow_guide
from tests.rig.processes import free_port

GUIDE = Path(__file__).parents[2] / "docs/integration.md"


def test_each_example_of_the_integration_guide_does_what_it_shows(new_site, tmp_path):
    site = new_site(environment={"DJANGO_SETTINGS_MODULE": "tests.guide.brisk"}).start()

    follow_guide(GUIDE, tmp_path, site.environment, {"8000": site.port, "9002": free_port()})

    assert "Traceback" not in site.web.log + (tmp_path / "desk.log").read_text()
