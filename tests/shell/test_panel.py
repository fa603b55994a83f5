"""The files that the chat's panel lists after a command."""

from agents.models import Session
from agents.web.files import files_of


def test_what_a_command_wrote_is_listed_for_its_user_alone(terminal, cast):
    (terminal.home / "before.txt").write_text("1")
    terminal.run("mkdir -p out/.git; cp before.txt out/copy.txt; touch out/.git/HEAD; ln -s out to")
    session = Session.objects.get()
    terminal.run("touch from-another-session.txt")

    listed = [(file.path, file.how) for file in files_of(session, cast.owner)]
    assert listed == [("out/copy.txt", "Shell")]
    assert files_of(session, cast.teammate) == []
