"""Sessions in plan mode, and what a scripted agent does in them."""

from tests.scripted import call, say

PLAN = "# Refund\n\n1. Look up the order.\n2. Tell the buyer."
OTHER = "# Refund\n\nRefund every order."
ALLOW_ALL = {"name": "anything", "tool": "*", "effect": "allow"}


def submit(text=PLAN):
    return call("submit_plan", {"plan": text})


def under_review(world, *replies, text=PLAN, **fields):
    world.server.script(submit(text), *replies)
    chat = world.chat(planning=True, **fields)
    chat.send()
    chat.waiting()
    return chat, chat.pending()[0]


def switch(chat, planning, member=None):
    return chat.world.request("PATCH", chat.path, {"planning": planning}, member)


def is_planning(chat):
    return chat.world.get(chat.path)["planning"]


def plan_of(chat):
    return chat.world.get(f"{chat.path}/plan")


def try_a_change(chat):
    """What the gate bases its verdict on, for a call that a rule allows."""
    chat.world.server.script(call("notify"), say("Ok."))
    chat.ask()
    return last_basis(chat)


def last_basis(chat):
    return chat.world.get(f"calls/{chat.list('calls')[-1]['id']}/explanation")["basis"]
