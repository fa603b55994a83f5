"""Scripts for several frames at once, whose requests arrive in no fixed order."""

from tests.scripted import call


def by_prompt(world, **scripts):
    """Each frame follows the script that its first message names, one reply for each round."""

    def respond(request):
        replies = scripts[request.messages[0][1]]
        return replies[sum(role == "assistant" for role, _ in request.messages)]

    world.server.respond_with(respond)


def job(prompt, agent="helper", **options):
    return "delegate", {"agent": agent, "prompt": prompt, **options}


def delegate(prompt, **options):
    return call(*job(prompt, **options))


def requests_of(world, prompt):
    return [request for request in world.server.requests if request.messages[0][1] == prompt]


def with_subagents(world, agent=None, **changes):
    world.configure(
        agent={"subagents": ["helper"]} | (agent or {}),
        helper={"subagents": ["helper"], "description": "Assists."} | changes.pop("helper", {}),
        **changes,
    )
