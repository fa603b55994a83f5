"""The outside world of the kept installations. They hold its address, so that stays the same."""

from contextlib import contextmanager, suppress

from tests.rig.scripts import job
from tests.rig.waiting import wait_for
from tests.scripted import ScriptedServer, call, calls, say

# A tool's address is part of what an approval is bound to. ``free_port`` never gives this one.
PORT = 14_831
MODEL_KEY = "the-stored-key"

# A frame's first message names its script, which has one reply for each round.
SCRIPTS = {
    "Settle March.": [calls(job("Settle the north.")), say("March is settled."), say("Thanks.")],
    "Settle the north.": [calls(job("Order 7."), job("Order 8.")), say("The north is settled.")],
    "Order 7.": [call("refund", {"amount": 700}), say("7 is refunded.")],
    "Order 8.": [call("refund", {"amount": 900}), say("8 is refunded.")],
    "Settle April.": [
        calls(job("Order 9.", background=True)),
        call("ask_user", {"title": "Région", "question": "Which region?"}),
        say("April is under way."),
        say("April is settled."),
    ],
    "Order 9.": [call("refund", {"amount": 90}), say("9 is refunded.")],
    "Tell the customer.": [call("notify", {"order": "7"}), say("It may have been sent.")],
}


@contextmanager
def outside_world():
    def listening():
        with suppress(OSError):
            return ScriptedServer(PORT)

    def respond(request):
        replies = SCRIPTS.get(request.messages[0][1])
        answered = sum(role == "assistant" for role, _ in request.messages)
        return replies[answered] if replies else say("Noted.")

    with wait_for(listening, 100, what=f"another test to leave port {PORT}") as server:
        server.respond_with(respond)
        yield server
    assert not server.violations
