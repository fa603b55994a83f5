"""Spans by OpenTelemetry's GenAI conventions: one trace for each turn.

A turn may last days and move between processes, so no span is ever open. Each is written whole
once its row has ended, with ids that any process can derive from the rows' ids.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import blake2b
from importlib.metadata import version
from uuid import UUID

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.trace import SpanKind, TraceFlags

from agents.models import Call, Outcome
from agents.providers.address import host_of
from agents.telemetry.endings import (
    EndedCall,
    EndedFrame,
    EndedModelCall,
    EndedTurn,
    Endings,
    Served,
)

_NO_ERROR = (Outcome.COMPLETED, Outcome.CANCELLED, Call.Status.SUCCEEDED)


@dataclass(frozen=True)
class _Span:
    operation: str
    # The agent, the model or the tool.
    target: str
    # The ids of rows.
    trace: UUID
    id: UUID
    parent: UUID | None
    started_at: datetime
    ended_at: datetime
    error: str
    attributes: dict[str, str | float | None]
    kind: SpanKind = SpanKind.INTERNAL


class SpanSink:
    def __init__(self) -> None:
        ours = Resource.create({"service.name": "signoff", "service.version": version("signoff")})
        self._ids = _GivenIds()
        self._provider = TracerProvider(
            resource=ours.merge(OTELResourceDetector().detect()),
            id_generator=self._ids,
            shutdown_on_exit=False,  # It would wait half a minute for a collector that is away.
        )
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("signoff", version("signoff"))

    def record(self, endings: Endings) -> None:
        for span in (
            *(_chat(c, endings.models.get((c.team, c.model))) for c in endings.model_calls),
            *(_tool(call, call.started_at) for call in endings.calls if call.started_at),
            *map(_subagent, endings.frames),
            *map(_turn, endings.turns),
        ):
            self._export(span)

    def close(self) -> None:
        self._provider.shutdown()

    def _export(self, span: _Span) -> None:
        self._ids.trace_id, self._ids.span_id = _derive(span.trace, 16), _derive(span.id, 8)
        name = f"{span.operation} {span.target}"
        # Asked as for a root, so that every process keeps or drops the same traces.
        sampling = self._provider.sampler.should_sample(None, self._ids.trace_id, name)
        if sampling.decision is not Decision.RECORD_AND_SAMPLE:
            return
        context = None
        if span.parent:
            sampled = TraceFlags(TraceFlags.SAMPLED)
            parent = trace.SpanContext(self._ids.trace_id, _derive(span.parent, 8), False, sampled)
            context = trace.set_span_in_context(trace.NonRecordingSpan(parent))
        attributes = span.attributes | {
            "gen_ai.operation.name": span.operation,
            "error.type": span.error or None,
        }
        known = {key: value for key, value in attributes.items() if value is not None}
        started = self._tracer.start_span(
            name, context, span.kind, known, start_time=_nanoseconds(span.started_at)
        )
        if span.error:
            started.set_status(trace.StatusCode.ERROR)
        started.end(_nanoseconds(span.ended_at))


class _GivenIds(IdGenerator):
    trace_id = span_id = 0

    def generate_trace_id(self) -> int:
        return self.trace_id

    def generate_span_id(self) -> int:
        return self.span_id


def _turn(turn: EndedTurn) -> _Span:
    return _agent(turn, turn.id, None, turn.error_code or turn.outcome)


def _subagent(frame: EndedFrame) -> _Span:
    return _agent(frame, frame.turn, frame.call, frame.outcome)


def _agent(run: EndedTurn | EndedFrame, turn: UUID, parent: UUID | None, error: str) -> _Span:
    return _Span(
        operation="invoke_agent",
        target=run.agent,
        trace=turn,
        id=run.id,
        parent=parent,
        started_at=run.started_at,
        ended_at=run.ended_at,
        error="" if run.outcome in _NO_ERROR else error,
        attributes={
            "gen_ai.agent.name": run.agent,
            "gen_ai.conversation.id": str(run.session),
            "signoff.turn.id": str(turn),
            "signoff.outcome": run.outcome,
        },
    )


def _tool(call: EndedCall, started_at: datetime) -> _Span:
    return _Span(
        operation="execute_tool",
        target=call.tool,
        trace=call.turn,
        id=call.id,
        parent=_agent_of(call),
        started_at=started_at,
        ended_at=call.ended_at,
        error="" if call.status in _NO_ERROR else call.status,
        attributes={
            "gen_ai.tool.name": call.tool,
            "gen_ai.tool.call.id": str(call.id),
            "gen_ai.conversation.id": str(call.session),
            "signoff.call.status": call.status,
        },
    )


def _chat(call: EndedModelCall, served: Served | None) -> _Span:
    api, base_url, model = served or Served("unknown", "", call.model)
    first_token_seconds = None if call.first_token_ms is None else call.first_token_ms / 1000
    return _Span(
        operation="chat",
        target=model,
        trace=call.turn or call.id,  # A compaction between turns is a trace of its own.
        id=call.id,
        parent=call.turn and _agent_of(call),
        started_at=call.ended_at - timedelta(milliseconds=call.duration_ms or 0),
        ended_at=call.ended_at,
        error=call.error_code,
        kind=SpanKind.CLIENT,
        attributes={
            # The conventions let this name the wire format. ``server.address`` says who spoke it.
            "gen_ai.provider.name": api.partition("-")[0],
            "gen_ai.request.model": model,
            "gen_ai.conversation.id": str(call.session),
            "gen_ai.usage.input_tokens": call.input_tokens,
            "gen_ai.usage.output_tokens": call.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": call.cached_tokens,
            "gen_ai.response.time_to_first_chunk": first_token_seconds,
            "server.address": host_of(base_url) or None,
            "signoff.purpose": call.purpose,
        },
    )


def _agent_of(call: EndedCall | EndedModelCall) -> UUID | None:
    """The root frame has its session's id and outlasts turns, so the turn stands for it."""
    return call.turn if call.frame == call.session else call.frame


def _derive(row_id: UUID, size: int) -> int:
    # Hashed, because samplers take an id's low bits for random and a UUID fixes some of them.
    return int.from_bytes(blake2b(row_id.bytes, digest_size=size).digest())


def _nanoseconds(time: datetime) -> int:
    return round(time.timestamp() * 1_000_000) * 1000
