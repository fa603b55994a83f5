from approvals.notifications.outbox import warn_admins
from tests.notifications.conftest import SENDER, SITE, add_channel, drain, log, make_due, person
from tests.rig.waiting import wait_for


def test_a_server_that_is_killed_while_sending_loses_nothing(
    cast, kernel, new_site, data_dir, mailbox, receiver
):
    variables = {"EMAIL_URL": mailbox.url, "EMAIL_FROM": SENDER, "PUBLIC_URL": SITE}
    variables["DATA_DIR"] = str(data_dir)  # The site and the test share one database.
    site = new_site(environment={f"SIGNOFF_{name}": value for name, value in variables.items()})
    person("admin")
    add_channel(cast, "ops", f"json://{receiver.host}/s3cret")
    warn_admins(cast.team.id, "march", "80% is used", "Soon.", "/budgets")
    receiver.answering.clear()

    site.start()
    receiver.wait(1)
    wait_for(lambda: ("admin", "warning", "sent") in log())
    site.kill()
    assert ("ops", "warning", "pending") in log()
    make_due()  # As when the claim has run out.
    receiver.answering.set()
    drain(kernel)

    assert ("ops", "warning", "sent") in log()
    assert (len(mailbox.mails), len(receiver.bodies)) == (1, 2)
    assert f"{SITE}/budgets" in receiver.bodies[1]["message"]
    assert "s3cret" not in site.web.log
