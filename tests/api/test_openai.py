"""The official client against a real server."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from PIL import Image
from pydantic import BaseModel

from agents.completions.actions import open_exchange
from agents.completions.asking import read_asking
from agents.deleting import actions as deleting
from agents.models import Agent
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, fail, refuse, say

WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


class Verdict(BaseModel):
    refunded: bool


def user(text):
    return {"role": "user", "content": text}


class Talk:
    """Keeps the conversation, as a chat program does."""

    def __init__(self, client, stream=False, messages=(), **options):
        self.client, self.stream, self.options = client, stream, {"model": "support", **options}
        self.messages = list(messages)

    def __call__(self, *news, **options):
        self.messages += [user(new) if isinstance(new, str) else new for new in news]
        options = {"messages": self.messages, **self.options, **options}
        if self.stream:
            options["stream_options"] = {"include_usage": True}
            with self.client.chat.completions.stream(**options) as stream:
                for event in stream:
                    if event.type == "chunk":
                        ChatCompletionChunk.model_validate(event.chunk.to_dict())
                        self.about = getattr(event.chunk, "signoff", None) or self.about
                completion = stream.current_completion_snapshot
        else:
            completion = self.client.chat.completions.create(**options)
            ChatCompletion.model_validate(completion.to_dict())
            self.about = completion.signoff
        self.usage, [self.choice] = completion.usage, completion.choices
        self.messages.append(self.choice.message.to_dict())
        return self.choice.message

    about = None


@pytest.fixture
def team(new_remote):
    team = new_remote("embedded")
    team.configure(rules=[{"name": "weather", "tool": "caller__weather", "effect": "allow"}])
    return team


@pytest.fixture
def client(team, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with openai.OpenAI(
        base_url=f"{team.site.url}/v1", api_key=team.accounts["owner"].token
    ) as ours:
        yield ours


@both_ways
def test_a_conversation_keeps_its_session_through_tools_and_approvals(client, team, server, stream):
    server.tool("lookup", "Order 7 cost 5.")
    server.tool("refund")
    server.script(
        call("lookup", text="Let me see.", usage=(100, 10, 0)),
        say("It has shipped.", usage=(200, 20, 50)),
        call("refund", {"amount": 5}),
        say("Refunded."),
        say("Nothing more."),
        say("Goodbye."),
    )
    talk = Talk(client, stream, [{"role": "system", "content": "Be brief."}], temperature=0)

    assert talk("Where is it?").content == "Let me see.\n\n" * stream + "It has shipped."
    usage = talk.usage
    assert (usage.prompt_tokens, usage.total_tokens) == (300, 330)
    assert usage.prompt_tokens_details.cached_tokens == 50
    assert "Be brief." in json.dumps(server.requests[0].body)

    waiting = talk("Refund it.").content
    [approval] = team.all("approvals?status=pending")
    link = f"{team.site.url}/inbox/{approval['id']}"
    assert "waits for a person" in waiting
    assert link in waiting
    assert (talk.about["status"], talk.about["requests"]) == ("waiting", [link])
    assert link in talk("Yes, I approve.").content
    assert [effect.tool for effect in server.effects] == ["lookup"]

    team.decide(approval)
    assert talk("And now?").content == "Refunded.\n\nNothing more.\n\nGoodbye."
    assert (talk.choice.finish_reason, talk.usage.prompt_tokens) == ("stop", 300)
    assert "Order 7 cost 5." in json.dumps(server.requests[-1].body)
    assert [(s["source"], s["untrusted"]) for s in team.all("sessions")] == [("api", [])]


@both_ways
def test_the_clients_own_tools_pass_the_gate(client, team, server, stream):
    wipe = {"type": "function", "function": {"name": "wipe"}}
    server.script(
        calls(("caller__weather", {"city": "Oslo"}), ("caller__weather", {"city": "Rome"})),
        call("caller__wipe", {"disk": "all"}),
        say("Done."),
        say("Yes."),
    )
    talk = Talk(client, stream, tools=[WEATHER, wipe])

    def results(message):
        return [
            {"role": "tool", "tool_call_id": c.id, "content": "Fine."} for c in message.tool_calls
        ]

    asked = talk("Compare.")
    assert talk.choice.finish_reason == "tool_calls"
    assert [json.loads(c.function.arguments)["city"] for c in asked.tool_calls] == ["Oslo", "Rome"]
    with pytest.raises(openai.BadRequestError, match="one result"):
        Talk(client, stream, talk.messages)(results(asked)[0])

    assert not talk(*results(asked)).tool_calls
    [approval] = team.all("approvals?status=pending")
    edit = {"arguments": {"disk": "b"}, "digest": approval["digest"]}
    team.decide(team.post(f"approvals/{approval['id']}/edit", edit))
    asked = talk("Ready?")
    assert [(c.function.name, c.function.arguments) for c in asked.tool_calls] == [
        ("wipe", '{"disk":"b"}')
    ]
    assert talk(*results(asked)).content == "Done.\n\nYes."

    server.script(call("caller__weather"), say("As you wish."))
    late = results(talk("And Bern?"))
    team.post(f"turns/{talk.about['turn']}/cancel", status=202)
    with pytest.raises(openai.ConflictError, match="was stopped"):
        talk(*late)
    events = team.all(f"sessions/{talk.about['session']}/events")
    assert [e["data"]["result"] for e in events if e["type"] == "notice"] == ["Fine."]
    assert talk("Go on.").content.endswith("As you wish.")
    assert len(team.all("sessions")) == 1


def test_a_history_that_signoff_has_not_seen_starts_a_marked_session(client, team, server):
    server.respond_with(lambda request: say("Hello."))
    first = Talk(client, user="ann")
    first("Hi.")

    another = Talk(client, messages=first.messages, user="bob")
    another("Who am I?")
    assert another.about["session"] != first.about["session"]
    assert [role for role, _ in server.requests[-1].messages] == ["user", "assistant", "user"]
    session = team.get(f"sessions/{another.about['session']}")
    assert (session["untrusted"], session["archived"]) == (["imported history"], True)

    regenerated, began_in = (
        Talk(client, messages=first.messages, user="ann"),
        first.about["session"],
    )
    first("More.")
    regenerated("More.")
    assert first.about["session"] == began_in != regenerated.about["session"]
    assert [session["id"] for session in team.all("sessions?archived=false")] == [began_in]

    Image.new("RGB", (8, 8)).save(picture := BytesIO(), "png")
    url = f"data:image/png;base64,{b64encode(picture.getvalue()).decode()}"
    first(user([{"type": "image_url", "image_url": {"url": url}}]))
    assert len(server.requests[-1].images) == 1

    aside = team.post(f"sessions/{began_in}/messages", {"text": "Between us..."}, status=202)
    team.get(f"turns/{aside['turn']}?wait=20")
    assert first("And?").content == "Hello."
    assert "Between us" not in json.dumps(server.requests[-1].body)

    rewound = first.about["session"]
    team.post(f"sessions/{rewound}/rewind", {"before_turn": first.about["turn"]})
    first("Still there?")
    assert first.about["session"] != rewound

    called = {"id": "c", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    greeting = {"role": "assistant", "content": "Welcome.", "tool_calls": [called]}
    Talk(client, messages=[greeting])({"role": "tool", "tool_call_id": "c", "content": "Sun."})
    opening, answer, result = server.requests[-1].messages[:3]
    assert (opening[0], answer) == ("user", ("assistant", "Welcome."))
    assert result[1].startswith("[The result of weather {}]\nSun.")


def test_response_format_gives_json_or_says_why_not(client, server):
    server.script(
        say('{"refunded": "no"}'),
        say('```json\n{"refunded": false}\n```'),
        say('{"a": 1}'),
        call("refund", {"amount": 5}),
    )
    ask = {"model": "support", "messages": [user("Well?")], "response_format": Verdict}

    assert client.chat.completions.parse(**ask).choices[0].message.parsed == Verdict(refunded=False)
    assert Talk(client, True)("Hi.", response_format={"type": "json_object"}).content == '{"a":1}'
    waiting = client.chat.completions.parse(**ask).choices[0].message
    assert (waiting.parsed, "/inbox/" in waiting.refusal) == (None, True)


def test_a_request_that_is_sent_again_does_not_run_again(client, team, server):
    hold = Hold()
    server.tool("notify")
    server.script(call("notify"), say("It was sent.", hold=hold), say("Once."))
    ask = {"model": "support", "messages": [user("Tell them.")]}

    with ThreadPoolExecutor() as pool:
        retrying = client.with_options(max_retries=8)
        asking = pool.submit(retrying.chat.completions.create, **ask)
        assert hold.reached.wait(20)
        server.script(say("Twice."))
        team.site.restart()
    assert asking.result().choices[0].message.content == "Once."
    assert (len(server.effects), len(team.all("sessions"))) == (1, 1)

    key = {"Idempotency-Key": "one"}
    assert [Talk(client, True)("Hi.", extra_headers=key).content for _ in "12"] == ["Twice."] * 2
    with pytest.raises(openai.UnprocessableEntityError):
        Talk(client)("Other.", extra_headers=key)


def test_a_retry_is_not_taken_for_another_request(client, team, server):
    hold = Hold()
    server.script(
        say("Sent."),
        say("{}"),
        call("caller__weather", {"city": "Oslo"}),
        say("It is sunny.", hold=hold),
    )
    retry = {"extra_headers": {"X-Stainless-Retry-Count": "1"}}
    (first := Talk(client))("Tell them.")
    with pytest.raises(openai.ConflictError, match=first.about["url"]):
        Talk(client)("Tell them.", **retry)
    as_json = {"type": "json_object"}
    assert Talk(client)("Tell them.", response_format=as_json, **retry).content == "{}"

    talk = Talk(client, tools=[WEATHER])
    result = {"role": "tool", "tool_call_id": talk("Weather?").tool_calls[0].id, "content": "Sun."}
    ask = {"model": "support", "messages": [*talk.messages, result], "stream": True}
    twice = [client.chat.completions.create(**ask) for _ in "12"]
    hold.release()
    texts = ["".join(chunk.choices[0].delta.content or "" for chunk in each) for each in twice]
    assert (texts, len(team.all("sessions"))) == (["It is sunny."] * 2, 3)


def test_a_reply_that_is_joined_late_loses_no_words_and_no_usage(client, team, server):
    hold = Hold()
    server.script(
        call("refund", {"amount": 5}, text="One moment.", usage=(7, 1, 0), hold=hold),
        say("Not refunded.", usage=(20, 1, 0)),
        say("No.", usage=(300, 1, 0)),
    )
    ask = {"model": "support", "messages": [user("Refund it.")]}
    # A dropped connection is noticed only some time later, so the server is made to end this one.
    token = team.post("me/tokens", status=201)
    first = client.with_options(api_key=token["secret"]).chat.completions
    with first.stream(**ask, stream_options={"include_usage": True}) as stream:
        assert hold.reached.wait(20)
        team.request("DELETE", f"me/tokens/{token['id']}")
        with pytest.raises(openai.APIError, match="revoked"):
            list(stream)
    hold.release()
    [approval] = wait_for(lambda: team.all("approvals"))
    team.get(f"turns/{approval['turn']}?wait=20")

    talk = Talk(client, True)
    reply = talk("Refund it.", extra_headers={"X-Stainless-Retry-Count": "1"})
    assert reply.content.startswith("One moment.\n\nThis waits for a person")
    assert talk.usage.prompt_tokens == 7
    team.decide(approval, "reject")
    talk("Anything else?")
    assert talk.usage.prompt_tokens == 320


def test_endings_budgets_and_revocation(client, team, server):
    hold = Hold()
    server.script(
        say("It was", stop="length"),
        refuse("I will not."),
        *[fail(404, "No such model.")] * 2,
        say("Never all of it.", hold=hold),
    )
    talk = Talk(client)
    assert (talk("Go.").content, talk.choice.finish_reason) == ("It was", "length")
    assert Talk(client, True)("Go.").refusal == "I will not."
    for stream in (False, True):
        with pytest.raises(openai.APIError, match="No such model"):
            Talk(client, stream)("Go.")
    assert len(server.requests) == 4

    token = team.post("me/tokens", status=201)
    ask = {"model": "support", "messages": [user("Go.")], "stream": True}
    stream = client.with_options(api_key=token["secret"]).chat.completions.create(**ask)
    next(chunk for chunk in stream if chunk.choices[0].delta.content)
    team.request("DELETE", f"me/tokens/{token['id']}")
    with pytest.raises(openai.APIError, match="revoked"):
        list(stream)

    team.configure(budgets=[{"name": "daily", "per": "day", "tokens": 100}])
    held = Talk(client)("Go.").content
    assert "The budget daily is used up" in held
    assert wait_for(lambda: team.all("top-ups"))[0]["id"] in held
    assert len(server.requests) == 5


def test_an_agent_with_any_name_is_a_model(world):
    Agent.objects.filter(name="helper").update(name="Help desk/EU")
    get = world.client().get

    assert get("/v1/models/Help%20desk%2FEU").json()["id"] == "Help desk/EU"
    assert get("/v1/models/%00").status_code == 404


def test_a_deleted_session_is_not_gone_back_to_while_its_rows_are_being_removed(world, monkeypatch):
    world.kernel.crash()
    asking = read_asking({"model": "support", "messages": [user("One.")]})
    first = open_exchange(world.cast.owner, asking, "ab" * 32, is_retry=False)
    monkeypatch.setattr(deleting, "shred", lambda _: False)
    world.request("DELETE", f"sessions/{first.session_id}")

    again = open_exchange(world.cast.owner, asking, "ab" * 32, is_retry=True)

    assert again.session_id != first.session_id


def test_models_are_agents_and_errors_name_their_parameter(client, team):
    assert [model.id for model in client.models.list()] == ["helper", "support"]
    assert client.models.retrieve("support").owned_by == "acme"
    assert list(client.with_options(api_key=team.accounts["outsider"].token).models.list()) == []

    remote = user([{"type": "image_url", "image_url": {"url": f"{team.site.url}/a.png"}}])
    broken = {"type": "json_schema", "json_schema": {"schema": {"type": 7}}}
    for changes, status, parameter in [
        ({"model": "suport"}, 404, "model"),
        ({"messages": []}, 400, "messages"),
        ({"messages": [user(" ")]}, 400, "messages"),
        ({"messages": [user(7)]}, 400, "messages[0].content"),
        ({"messages": [{"role": "system", "content": "Hi."}]}, 400, "messages"),
        ({"messages": [remote]}, 400, "messages"),
        ({"messages": [user("x" * 2**20 + "x"), user("Hi.")]}, 413, "messages[0]"),
        ({"n": 2}, 400, "n"),
        ({"tool_choice": "required"}, 400, "tool_choice"),
        ({"response_format": broken}, 400, "response_format"),
    ]:
        with pytest.raises(openai.APIStatusError) as refusal:
            client.chat.completions.create(
                **{"model": "support", "messages": [user("Hi.")]} | changes
            )
        assert (refusal.value.status_code, refusal.value.param) == (status, parameter)
        assert refusal.value.body["message"].startswith(f"{parameter}: ")

    reader = team.post("me/tokens", {"scopes": ["read"]}, status=201)["secret"]
    for token, error in [
        (reader, openai.PermissionDeniedError),
        ("no", openai.AuthenticationError),
    ]:
        with pytest.raises(error, match="token"):
            Talk(client.with_options(api_key=token))("Hi.")
    with pytest.raises(openai.NotFoundError, match="only /models and /chat/completions"):
        client.responses.create(model="support", input="Hi.")
    assert team.all("sessions") == []
