"""Each yields (what, figure). ``scale`` multiplies the size that is stated."""

import asyncio
import json
import time
from statistics import median, quantiles

from benchmarks.load.stage import cpu_percent, each, peak_megabytes, stage

STREAM_SECONDS = 30
SAMPLES = 30


def ms(seconds):
    return f"{seconds * 1000:,.0f} ms"


async def streams(scale):
    """Lateness runs from when a chunk was due at the model until it is in the client's hands."""
    count = 200 * scale
    script = f"stamp=1 chunks={20 * STREAM_SECONDS} delay_ms=50"
    async with stage("cluster") as s:
        sessions = s.seed("sessions", "ada", count)
        late = []
        sockets = await each(lambda id: s.socket(f"sessions/{id}"), sessions)
        readers = [asyncio.create_task(_read_stamps(socket, late)) for socket in sockets]
        began = time.time()
        await each(lambda id: s.post(id, script), sessions, at_once=2)
        yield (
            f"{count:,} sessions streaming 20 chunks a second: all posted in",
            ms(time.time() - began),
        )
        web, worker = await asyncio.gather(*(cpu_percent([p], 5) for p in s.site.processes))
        yield "CPU of the web process and the worker", f"{web:.0f}% and {worker:.0f}% of a core"
        async with asyncio.timeout(STREAM_SECONDS * (2 + 2 * scale)):
            outcomes = await asyncio.gather(*readers)
        assert set(outcomes) == {"completed"}, outcomes
        assert len(late) == count * 20 * STREAM_SECONDS, "A socket missed text."
        yield f"all done, at {STREAM_SECONDS} s each, after", f"{time.time() - began:.0f} s"
        yield "lateness of a chunk, median", ms(median(late))
        yield "lateness of a chunk, 95th percentile", ms(quantiles(late, n=20)[-1])
        yield "the worker's peak memory", f"{peak_megabytes(s.site.workers[0]):.0f} MB"


async def _read_stamps(socket, late):
    async for message in socket:
        event, now = json.loads(message.data), time.time()
        if event["type"] == "text.delta":
            late += [now - float(stamp) for stamp in event["data"]["text"].split()]
        elif event["type"] == "turn.ended":
            await socket.close()
            return event["data"]["outcome"]
    return "disconnected"


async def sockets(scale):
    count = 2000 * scale
    async with stage("cluster") as s:
        sessions = s.seed("sessions", "ada", count)
        readers = []

        async def follow(session):
            socket = await s.socket(f"sessions/{session}")
            readers.append(asyncio.create_task(_read_stamps(socket, [])))

        await each(follow, sessions)
        yield (
            f"{count:,} idle sockets: CPU",
            f"{await cpu_percent([s.site.web], 40):.1f}% of a core",
        )
        yield "the web process's peak memory", f"{peak_megabytes(s.site.web):.0f} MB"
        assert not any(reader.done() for reader in readers), "An idle socket was closed."
        await s.post(sessions[0], "stamp=1")
        done, _ = await asyncio.wait(readers, timeout=30, return_when="FIRST_COMPLETED")
        assert [reader.result() for reader in done] == ["completed"]
        for reader in readers:
            reader.cancel()


async def latency(scale):
    for shape in ("embedded", "cluster"):
        async with stage(shape) as s:
            sessions = s.seed("sessions", "ada", SAMPLES)
            to_model = await each(s.seconds_to_model, sessions, at_once=1)
            to_tool = await each(lambda id, s=s: _seconds_to_tool(s, id), sessions, at_once=1)
            yield f"{shape}: from a message to the model request, median", ms(median(to_model))
            yield f"{shape}: from a decision to the tool's start, median", ms(median(to_tool))


async def _seconds_to_tool(s, session):
    turn = await s.post(session, "rounds=1")
    await s.rest(turn)
    (approval,) = (await s.api(f"approvals?status=pending&session={session}"))["results"]
    decided = time.time()
    vote = {"decision": "approve", "digest": approval["digest"]}
    await s.api(f"approvals/{approval['id']}/decision", vote)
    await s.rest(turn)
    (call,) = (await s.api(f"sessions/{session}/calls"))["results"]
    return float(call["result"]) - decided


async def approvals(scale):
    """One real turn waits for an admin. The others are copies of it, each in its own session."""
    count = 10_000 * scale
    async with stage("cluster") as s:
        (session,) = s.seed("sessions", "ada", 1)
        assert (await s.rest(await s.post(session, "rounds=1")))["status"] == "waiting"
        s.seed("copies", count - 1)
        inbox = await s.socket("inbox", "admin")
        assert (await inbox.receive_json())["data"] == {"pending": count}
        yield f"{count:,} pending approvals: leases held", str(s.seed("leases"))
        yield "CPU of web and worker", f"{await cpu_percent(s.site.processes, 15):.1f}% of a core"
        for user in ("admin", "ada"):
            times = [await s.seconds_to_open("/inbox", user) for _ in range(SAMPLES)]
            yield (
                f"the inbox page of the {'requester' if user == 'ada' else user}",
                ms(median(times)),
            )


async def history(scale):
    for shape in ("embedded", "cluster"):
        async with stage(shape) as s:
            sizes = (100, 10_000 * scale)
            sessions = [s.seed("long_session", "ada", size) for size in sizes]
            opens, starts = ([[], []] for _ in range(2))
            for _ in range(SAMPLES):
                for n, session in enumerate(sessions):
                    opens[n].append(await s.seconds_to_open(f"/sessions/{session}"))
            for _ in range(SAMPLES // 2):
                for n, session in enumerate(sessions):
                    starts[n].append(await s.seconds_to_model(session))
            what = f"{shape}, 100 and {sizes[1]:,} messages"
            yield f"{what}: opening the page", " and ".join(ms(median(t)) for t in opens)
            yield f"{what}: starting a turn", " and ".join(ms(median(t)) for t in starts)


async def flood(scale):
    count = 1000 * scale
    async with stage("cluster") as s:
        sessions, others = s.seed("sessions", "ada", count), s.seed("sessions", "bob", 10)
        turns = await each(lambda id: s.post(id, "chunks=10 delay_ms=1000"), sessions)
        waits = await each(lambda id: s.seconds_to_model(id, "bob"), others, at_once=1)
        assert (await s.api(f"turns/{turns[-1]}"))["status"] == "running", "The flood was over."
        outcomes = {turn["outcome"] for turn in await each(s.rest, turns)}
        assert outcomes == {"completed"}, outcomes
        what = f"behind one user's {count:,} turns of 11 s, another's reaches the model"
        yield f"{what}, median and worst", f"{ms(median(waits))} and {ms(max(waits))}"


async def usage(scale):
    model_calls, waits, steps = 1_000_000 * scale, 50_000 * scale, 5000 * scale
    async with stage("cluster") as s:

        async def opening(path, user):
            return ms(median([await s.seconds_to_open(path, user) for _ in range(9)]))

        rows = s.seed("usage", model_calls, waits)
        yield f"{model_calls:,} model calls and {waits:,} approvals: itemised rows", f"{rows:,}"
        for page in ("usage?", "usage?by=user&", "usage/approvals?"):
            times = [await opening(f"/settings/{page}period={p}", "admin") for p in ("30d", "90d")]
            yield f"{page[:-1]}, 30 and 90 days", " and ".join(times)
        turn = await s.post(s.seed("sessions", "ada", 1)[0], "chunks=1")
        await s.rest(turn)
        s.seed("long_turn", turn, steps)
        yield f"the timeline of {steps:,} steps", await opening(f"/turns/{turn}/timeline", "ada")


SCENARIOS = {f.__name__: f for f in (latency, streams, sockets, approvals, history, flood, usage)}
