import io
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from signoff.accounts.members import add_member
from signoff.accounts.models import ApiToken, Member, Team, User
from signoff.accounts.tokens import member_for_token
from signoff.environment import Environment
from signoff.errors import Conflict, Invalid, Unavailable
from signoff.limits import Limits
from tests.rig.processes import free_port


@pytest.fixture
def signoff(database, monkeypatch):
    def run(line, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        output = io.StringIO()
        call_command(*shlex.split(line), stdout=output)
        return output.getvalue()

    return run


@pytest.mark.cold_start
def test_asking_about_the_command_creates_nothing(new_site, pytestconfig):
    site = new_site(migrated=False)
    assert site.run("--version").stdout == f"{version('signoff')}\n"
    listed = site.run("--help").stdout
    assert {"serve", "worker", "user", "token"} <= set(re.findall(r"^  (\w+)", listed, re.M))
    assert "runserver" not in listed

    manage = [sys.executable, pytestconfig.rootpath / "manage.py", "--help"]
    assert subprocess.check_output(manage, env=site.environment, text=True) == listed
    assert not site.data_dir.exists()


@pytest.mark.cold_start
def test_commands_that_start_together_create_one_database(new_site):
    site = new_site(migrated=False)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda n: site.run("user", "add", f"u{n}", "--team", "acme"), range(3)))
    stranger = site.run("token", "create", "u2", "--team", "acne", check=False)
    assert stranger.stderr == "signoff: u2 is not in the team acne. Their teams: acme.\n"


@pytest.mark.parametrize(
    ("command", "environment", "cause"),
    [
        ("worker", {}, "needs DATABASE_URL and REDIS_URL"),
        ("serve", {"SIGNOFF_LIMIT_NESTING": "deep"}, "SIGNOFF_LIMIT_NESTING"),
        ("migrate", {"SIGNOFF_DATA_DIR": "/dev/null/data"}, "SIGNOFF_DATA_DIR"),
        ("migrate", {"DATABASE_URL": "postgres://a:hunter2@127.0.0.1:PORT/a"}, "refused"),
    ],
)
def test_a_failure_is_one_line_that_names_its_cause(new_site, command, environment, cause):
    port = str(free_port())
    environment = {name: value.replace("PORT", port) for name, value in environment.items()}
    done = new_site(migrated=False, environment=environment).run(command, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    assert cause in line
    assert "hunter2" not in line


def test_a_database_that_cannot_hold_every_text_is_refused(new_site, postgres):
    postgres.execute("CREATE DATABASE western ENCODING LATIN1 TEMPLATE template0")
    site = new_site(migrated=False, environment={"DATABASE_URL": postgres.url("western")})
    done = site.run("migrate", check=False)
    assert (done.returncode, "is in LATIN1" in done.stderr) == (1, True)
    assert not postgres.execute("SELECT true FROM pg_tables WHERE schemaname = 'public'", "western")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REDIS_URL", "redis://127.0.0.1"),
        ("DATABASE_URL", "mysql://a:hunter2@db/a"),
        ("DATABASE_URL", "postgres://a:hunter2@db:port/a"),
        ("SIGNOFF_PUBLIC_URL", "signoff.test"),
        ("SIGNOFF_PUBLIC_URL", "https://signoff.test/app"),
        ("SIGNOFF_LEASE_SECONDS", "0"),
        ("SIGNOFF_LEASE_SECONDS", "nan"),
        ("SIGNOFF_LEASE_SECONDS", "soon"),
        ("SIGNOFF_LOG_LEVEL", "loud"),
    ],
)
def test_a_wrong_variable_is_named(name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        Environment.read({name: value})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.both_databases
def test_user_add_creates_what_is_new_and_keeps_the_rest(signoff):
    signoff("user add Ada --team acme --role admin --group finance")
    signoff("user add ada --team acme --group legal --group finance")
    member = Member.objects.get()
    assert (member.user.username, member.team.name, member.role) == ("ada", "acme", "admin")
    assert sorted(group.name for group in member.groups.all()) == ["finance", "legal"]
    assert not member.user.is_superuser

    signoff("user add ada --team globex --operator")
    assert Member.objects.get(team__name="globex").role == "member"
    assert User.objects.get().is_superuser


def test_a_user_can_be_given_a_name_and_a_time_zone(signoff):
    signoff("user add ada --team acme --name Ada --time-zone america/new_york")
    signoff("user add ada --team globex")
    with pytest.raises(Invalid, match="Did you mean Europe/Oslo"):
        add_member("ada", "acme", time_zone="Europe/Olso")
    user = User.objects.get()
    assert (user.display_name, user.time_zone) == ("Ada", "America/New_York")


def test_a_user_without_a_password_gets_a_link(signoff, client):
    link = re.search(r"/accounts/\S+", signoff("user add ada --team acme"))[0]
    assert client.post(link, {"password": "correct horse battery"}).status_code == 302
    assert "token=" not in signoff("user add ada --team globex")


@pytest.mark.parametrize("form", ["%s", "%s\n", "%s\r\n", "\ufeff%s\r\n"])
def test_a_password_is_read_as_people_really_pipe_it(signoff, form):
    output = signoff("user add ada --team acme --password-stdin", (form % "sé\xa0cret ").encode())
    assert User.objects.get().check_password("sé\xa0cret ")
    assert output == "ada is in the team acme, as member.\n"


@pytest.mark.parametrize("stdin", [b"", b"\n", b"\xff", b"a\x00b", b"x" * 2000], ids=len)
def test_an_unusable_password_creates_nothing(signoff, stdin):
    with pytest.raises(Invalid, match="standard input"):
        signoff("user add ada --team acme --password-stdin", stdin)
    assert not User.objects.exists()


@pytest.mark.parametrize(
    "line", ["a/b --team acme", "ada --team ..", "ada --team a --group \udcff"]
)
def test_a_bad_name_creates_nothing(signoff, line):
    with pytest.raises(Invalid, match="cannot"):
        signoff(f"user add {line}")
    assert not User.objects.exists()
    assert not Team.objects.exists()


def test_token_create_prints_the_token_and_nothing_else(signoff, cast):
    assert member_for_token(signoff("token create owner --team acme")[:-1]) == cast.owner
    with pytest.raises(Invalid, match="not in the team"):
        signoff("token create outsider --team acme")


@pytest.mark.both_databases
def test_a_database_that_a_newer_release_migrated_is_refused(signoff):
    MigrationRecorder(connection).record_applied("agents", "9999_later")
    for line in ("user add ada --team acme", "migrate"):
        with pytest.raises(Unavailable, match=r"newer release.*agents\.9999_later\. Upgrade"):
            signoff(line)
    assert not User.objects.exists()


def test_user_add_does_not_demote_the_only_admin(signoff):
    signoff("user add ada --team acme --role admin")
    with pytest.raises(Conflict, match="only admin"):
        signoff("user add ada --team acme --role member")

    signoff("user add grace --team acme --role admin")
    assert "as member" in signoff("user add ada --team acme --role member")


def test_a_deactivated_user_is_given_no_link_or_token_that_would_not_work(signoff):
    signoff("user add ada --team acme")
    signoff("user deactivate ada")

    output = signoff("user add ada --team globex")
    assert "signoff user activate ada" in output
    assert "token=" not in output
    with pytest.raises(Conflict, match="deactivated"):
        signoff("token create ada --team acme")
    assert not ApiToken.objects.exists()


@pytest.mark.parametrize(
    "line",
    [
        "erase ada --confirm ada --team ''",
        "token create ada --team acme --expires-after ''",
        "skill list --team acme --user ''",
        "serve --port 99999 --host ''",
        "chat --session ''",
        "inbox ''",
    ],
)
def test_an_unset_shell_variable_does_not_pass_for_an_option_left_out(signoff, line):
    with pytest.raises(CommandError, match="it is empty"):
        signoff(line)


def test_a_misspelt_limit_is_refused():
    assert Limits.from_environment({"SIGNOFF_LIMIT_UPLOAD_BYTES": "7"}).upload_bytes == 7
    with pytest.raises(ImproperlyConfigured, match="Did you mean SIGNOFF_LIMIT_UPLOAD_BYTES"):
        Limits.from_environment({"SIGNOFF_LIMIT_UPLOAD_BYTE": "7"})
