import pytest

from tests.teamfile.files import ACME, edited


@pytest.mark.thorough
def test_a_file_goes_into_an_empty_installation_and_comes_back_out(new_site):
    site = new_site(migrated=False, environment={"PYTHONIOENCODING": "ascii"})
    applied = site.apply(edited("read_*", "tracker__*", edited("large-refunds", "größere")))
    assert applied.stdout.endswith("Team acme: 9 created.\n")
    assert applied.stderr.startswith("warning: ")
    assert "team.yaml, line 31: agents[1].tools[0]" in applied.stderr

    export = site.run("export", "--team", "acme").stdout
    assert "café" in export
    assert site.run("apply", "-", "--prune", input=export).stdout.startswith("No changes")
    dry = site.run("apply", "-", "--prune", "--dry-run", input="team: acme").stdout
    assert dry.endswith("Dry run, so nothing was saved. Team acme would have 7 removed.\n")

    missing = site.run("export", "--team", "amce", check=False)
    assert (missing.returncode, missing.stdout) == (1, "")
    assert 'Did you mean "acme"?' in missing.stderr


def test_what_cannot_be_applied_fails_with_its_cause(new_site):
    site = new_site()
    failures = {
        "line 37: rules[1].effect": site.apply(ACME.replace(": ask", ": aks"), check=False),
        "nowhere.yaml: No such file": site.run("apply", "nowhere.yaml", check=False),
        "data: Is a directory": site.run("apply", "data", check=False),
    }
    for cause, done in failures.items():
        assert (done.returncode, done.stdout) == (1, "")
        assert cause in done.stderr
        assert "Traceback" not in done.stderr
