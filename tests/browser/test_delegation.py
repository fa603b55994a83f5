from playwright.sync_api import expect

from tests.scripted import Hold, call, calls, say


def delegate(prompt, **options):
    return "delegate", {"agent": "helper", "prompt": prompt, **options}


def by_prompt(server, scripts):
    """Each frame follows the script that its first message names."""
    server.respond_with(lambda request: scripts[request.messages[0][1]].pop(0))


def test_sub_agents_nest_live_and_an_approval_two_levels_down_needs_no_unfolding(stage, server):
    stage.configure(agent={"subagents": ["helper"]}, helper={"subagents": ["helper"]})
    hold = Hold()
    others = {f"Job {n}": [say(f"Job {n} is busy. Now it is done.", hold=hold)] for n in range(4)}
    by_prompt(
        server,
        {
            "Go.": [calls(delegate("Outer"), *map(delegate, others)), say("All done.")],
            "Outer": [calls(delegate("Inner")), say("Outer is done.")],
            "Inner": [call("refund", {"amount": 5}), say("Inner is done.")],
            **others,
        },
    )
    chat = stage.start()
    outer = chat.page.locator(".sub-agent").first
    for _ in ("live", "reloaded"):
        expect(outer.locator(".sub-agent .call")).to_contain_text("Needs approval")
        expect(chat.draft).to_have_text([f"Job {n} is busy." for n in range(3)])
        expect(chat.page.locator(".call", has_text="Job 3")).to_contain_text("Queued")
        expect(chat.state).to_contain_text("3 sub-agents are working")
        chat.page.reload()

    outer.locator("summary").first.click()
    expect(outer.locator(".call")).to_be_hidden()
    expect(chat.cards).to_contain_text("support › helper › helper")  # noqa: RUF001
    chat.cards.get_by_role("button", name="Approve").click()
    expect(outer).to_contain_text("Outer is done.")
    expect(outer.get_by_text("Outer is done.")).to_be_hidden()
    hold.release()
    expect(chat.answers.last).to_contain_text("All done.")
    chat.expect_at_rest()
    assert len(server.effects) == 1

    chat.expect_same_after_reload()
    outer.locator("summary").first.click()
    outer.locator(".sub-agent summary").first.click()
    expect(outer.get_by_text("Inner is done.")).to_be_visible()


def test_tasks_show_in_the_panel_and_their_results_are_not_the_users_words(stage, server):
    stage.configure(agent={"subagents": ["helper"]})
    research, idle = Hold(), Hold()
    work = calls(
        ("write_todos", {"todos": [{"content": "Find the cause", "status": "completed"}]}),
        ("update_scratchpad", {"key": "items", "value": "Order A1"}),
        delegate("Research", background=True),
        delegate("Idle", background=True),
    )
    by_prompt(
        server,
        {
            "Go.": [work, say("Started."), say("I have read it.")],
            "Research": [say("The cause is a typo.", hold=research)],
            "Idle": [say("Never finished.", hold=idle)],
        },
    )
    chat = stage.start()
    expect(chat.transcript).to_contain_text("usage incomplete")
    chat.expect_state("2 background tasks are under way")
    expect(chat.panel.get_by_text("Find the cause")).to_be_visible()
    expect(chat.panel.get_by_text("Order A1")).to_be_visible()

    assert idle.reached.wait(20)
    chat.panel.get_by_role("button", name="Stop task: Idle").click()
    expect(chat.queued).to_contain_text("with your next message")
    assert idle.dropped.wait(20)
    research.release()
    expect(chat.answers.last).to_contain_text("I have read it.")
    expect(chat.page.locator(".task-result")).to_contain_text(["Stopped", "The cause is a typo."])
    expect(chat.page.locator(".bubble p")).to_have_text(["Go."])
    chat.expect_at_rest()
    chat.expect_same_after_reload()


def test_a_compaction_shows_where_it_happened_and_what_it_says(stage, server):
    hold = Hold()
    server.script(say("A long answer. " * 20), say(""), say("They said *go*.", hold=hold))
    chat = stage.start()
    expect(chat.transcript).to_contain_text("tokens in")
    chat.page.get_by_role("button", name="Session details").click()
    compact = chat.panel.get_by_role("button", name="Compact now")

    compact.click()
    expect(chat.transcript).to_contain_text("Not compacted.")
    compact.click()
    chat.expect_state("Compacting the conversation…")
    hold.release()
    chat.page.keyboard.press("Escape")
    chat.transcript.get_by_text("A summary now stands for the first 2 messages").click()
    expect(chat.transcript.get_by_text("They said go.")).to_be_visible()
    expect(chat.answers).to_contain_text("A long answer.")
    chat.expect_at_rest()
    chat.expect_same_after_reload()
