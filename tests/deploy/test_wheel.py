"""The wheel, built from the source distribution and installed outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.deploy.visitor import Visitor
from tests.rig.databases import SQLITE_FILE
from tests.rig.site import Site, inherited_environment

ROOT = Path(__file__).parents[2]
PLACES_IN_WHEEL = {
    "platform/signoff": "signoff",
    "templates": "signoff/templates",
    "agents": "agents",
    "approvals": "approvals",
}


def run(*command, cwd):
    environment = inherited_environment() | {"PYTHONPATH": ""}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(target, source, directory):
    run(sys.executable, "-m", "hatchling", "build", "-t", target, "-d", directory, cwd=source)
    [built] = directory.iterdir()
    return built


class Installation:
    """An environment that borrows the libraries of this one, and starts a site's processes."""

    def __init__(self, wheel, directory):
        venv.create(directory, symlinks=True)
        self.python, self.signoff = directory / "bin/python", directory / "bin/signoff"
        [self.packages] = directory.glob("lib/*/site-packages")
        # The .pth files in a folder that is added so are not read, and one leads to the checkout.
        (self.packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        run(self.python, "-m", "installer", "--no-compile-bytecode", wheel, cwd=directory)

    def Popen(self, command, **options):
        return subprocess.Popen([self.signoff, *command[1:]], **options)

    def run(self, command, **options):
        return subprocess.run([self.signoff, *command[1:]], **options)


@pytest.fixture
def wheel(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as sdist:
        sdist.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4.
        sdist.extractall(tmp_path / "source")
    [source] = (tmp_path / "source").iterdir()
    assert not (source / "tests").exists()
    return build("wheel", source, tmp_path / "wheel")


def test_the_wheel_holds_the_whole_product_and_runs_a_turn_with_an_approval(
    wheel, tmp_path, server, sqlite_template
):
    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == {
            f"{place}/{path.relative_to(ROOT / folder)}"
            for folder, place in PLACES_IN_WHEEL.items()
            for path in (ROOT / folder).rglob("*")
            if path.is_file() and "__pycache__" not in path.parts
        }

    installation = Installation(wheel, tmp_path / "environment")
    site = Site(tmp_path, starter=installation, environment={"PYTHONPATH": ""})
    site.data_dir.mkdir()
    shutil.copy(sqlite_template, site.data_dir / SQLITE_FILE)
    try:
        visitor = Visitor(site.start())
        visitor.move_in(server)
        session = visitor.new_session()
        turn = visitor.ask_for_refund(server, session)
        assert "Refund it." in visitor.load_with_assets(f"/{session}").text_content()
        visitor.approve_refund(server, turn)
        assert site.stop() == [0]
    finally:
        site.kill()

    origins = (
        "import agents, approvals, signoff.settings as settings;"
        "print(agents.__file__, approvals.__file__, *settings.TEMPLATES[0]['DIRS'], sep='\\n')"
    )
    assert run(installation.python, "-c", origins, cwd=tmp_path).splitlines() == [
        str(installation.packages / name)
        for name in ("agents/__init__.py", "approvals/__init__.py", "signoff/templates")
    ]

    rival = installation.packages / "openai_agents-1.0.dist-info"
    rival.mkdir()
    (rival / "METADATA").write_text("Name: openai-agents\nVersion: 1.0\n")
    refused = site.run("serve", check=False)
    assert refused.returncode == 1
    assert refused.stderr.startswith("signoff: openai-agents is installed")
