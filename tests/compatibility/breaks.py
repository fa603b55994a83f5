"""What a program that was written against one OpenAPI document would miss in a later one.

A request must still be taken, and an answer must still hold what it held. New routes, fields,
options, events, error codes and values of an enum break nothing.
"""

_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")


def breaks(old, new):
    """One sentence for each."""
    return list(_Comparison(old, new).documents())


class _Comparison:
    def __init__(self, old, new):
        self._old, self._new = old, new
        self._compared = {}

    def documents(self):
        for part in ("paths", "webhooks"):
            for path, methods in self._old.get(part, {}).items():
                for method, old in methods.items():
                    new = self._new.get(part, {}).get(path, {}).get(method)
                    found = self._operation(old, new, part == "paths") if new else ["is gone"]
                    yield from (f"{method.upper()} {path} {fault}" for fault in found)
        gone = _error_codes(self._old) - _error_codes(self._new)
        yield from (f"No route answers {status} with {code}" for status, code in sorted(gone))

    def _operation(self, old, new, incoming):
        """A webhook's request goes out, so it is held to what an answer is held to."""
        for key in ("operationId", "security"):
            if old.get(key) != new.get(key):
                yield f"has another {key}"
        yield from self._parameters(old, new, incoming)
        before, after = old.get("requestBody", {}), new.get("requestBody", {})
        if incoming and after.get("required") and not before.get("required"):
            yield "now needs a body"
        yield from self._content("body", before, after, incoming)
        for status, answer in old["responses"].items():
            if status not in new["responses"]:
                if status < "400":
                    yield f"no longer answers {status}"
                continue
            later = new["responses"][status]
            for header in answer.get("headers", {}).keys() - later.get("headers", {}).keys():
                yield f"{status} has lost the header {header}"
            yield from self._content(status, answer, later, False)

    def _parameters(self, old, new, incoming):
        before, after = (
            {f"{each['in']} parameter {each['name']}": each for each in side.get("parameters", [])}
            for side in (old, new)
        )
        for name, parameter in after.items():
            if incoming and parameter.get("required") and not before.get(name, {}).get("required"):
                yield f"{name} is now required"
        for name, parameter in before.items():
            if name in after:
                found = self._schema(parameter["schema"], after[name]["schema"], incoming)
                yield from _under(name, found)
            else:
                yield f"{name} is gone"

    def _content(self, name, old, new, incoming):
        for media_type, content in old.get("content", {}).items():
            if (later := new.get("content", {}).get(media_type)) is None:
                yield f"{name} is no longer {media_type}"
            else:
                found = self._schema(content.get("schema", {}), later.get("schema", {}), incoming)
                yield from _under(name, found)

    def _schema(self, old, new, incoming):
        key = (id(old), id(new), incoming)
        if key not in self._compared:
            self._compared[key] = []  # A schema that holds itself meets this.
            self._compared[key] = list(self._unions(old, new, incoming))
        return self._compared[key]

    def _unions(self, old, new, incoming):
        before, after = _members(old, self._old), _members(new, self._new)
        was = {kind for kind, _ in before}
        if not incoming:
            for kind in {kind for kind, _ in after if not _fits(kind, was)}:
                yield f" may now be {kind}"
        for kind, member in before:
            rivals = [
                list(self._member(member, other, incoming))
                for other_kind, other in after
                if (_fits(kind, {other_kind}) if incoming else _fits(other_kind, {kind}))
            ]
            if rivals:
                yield from min(rivals, key=len)
            elif incoming:
                yield f" may no longer be {kind}"

    def _member(self, old, new, incoming):
        before, after = _values(old), _values(new)
        if before and after:
            yield from (f" has lost the value {value!r}" for value in before if value not in after)
        if old.get("format") != new.get("format") and (new if incoming else old).get("format"):
            yield " has another format"
        if incoming:
            yield from _narrowings(old, new)
        needed_before, needed_after = set(old.get("required", ())), set(new.get("required", ()))
        fields = new.get("properties", {})
        for name, field in old.get("properties", {}).items():
            if name not in fields:
                yield f".{name} is gone"
                continue
            if not incoming and name in needed_before - needed_after:
                yield f".{name} may now be missing"
            yield from _under(f".{name}", self._schema(field, fields[name], incoming))
        if incoming:
            yield from (f".{name} is now required" for name in sorted(needed_after - needed_before))
        for key, step in [("items", "[]"), ("additionalProperties", ".*")]:
            if isinstance(old.get(key), dict) or isinstance(new.get(key), dict):
                inner = [s[key] if isinstance(s.get(key), dict) else _ANY for s in (old, new)]
                if old.get(key) is not False:
                    yield from _under(step, self._schema(*inner, incoming))


_ANY = {}


def _narrowings(old, new):
    if _values(new) and not _values(old):
        yield " now takes only some values"
    for keys, is_tighter in [
        (_UPPER_BOUNDS, lambda a, b: b < a),
        (_LOWER_BOUNDS, lambda a, b: b > a),
    ]:
        for key in keys:
            if key in new and (key not in old or is_tighter(old[key], new[key])):
                yield f" has a tighter {key}"
    if "pattern" in new and new["pattern"] != old.get("pattern"):
        yield " has another pattern"
    if "default" in old and new.get("default") != old["default"]:
        yield " has another default"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield " no longer takes other fields"


def _members(schema, document):
    """The alternatives that a schema allows, each with its one type."""
    if reference := schema.get("$ref"):
        return _members(document["components"]["schemas"][reference.rpartition("/")[2]], document)
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        return [member for each in alternatives for member in _members(each, document)]
    kinds = schema.get("type", "anything")
    return [(kind, schema) for kind in ([kinds] if isinstance(kinds, str) else kinds)]


def _fits(kind, kinds):
    return kind in kinds or "anything" in kinds or (kind == "integer" and "number" in kinds)


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _under(name, faults):
    return (f"{name}{fault}" for fault in faults)


def _error_codes(document):
    return {
        (status, code)
        for methods in document["paths"].values()
        for operation in methods.values()
        for status, answer in operation["responses"].items()
        if (problem := answer.get("content", {}).get("application/problem+json"))
        for code in problem["schema"]["properties"]["code"]["x-extensible-enum"]
    }
