"""From a base URL as people paste it to the URL and the headers of a request."""

from functools import lru_cache

from yarl import URL

from agents.providers.types import Api, Endpoint

ANTHROPIC_VERSION = "2023-06-01"
AZURE_VERSION = "2024-10-21"

_ROUTES = {
    Api.OPENAI_CHAT: "/chat/completions",
    Api.OPENAI_RESPONSES: "/responses",
    Api.ANTHROPIC: "/messages",
}
_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")


@lru_cache(maxsize=1024)
def host_of(base_url: str) -> str:
    try:
        return URL(base_url.strip()).host or ""
    except ValueError:
        return ""


@lru_cache(maxsize=1024)
def request_url(api: Api, base_url: str) -> URL:
    base = URL(base_url.strip())
    if base.scheme not in ("http", "https") or not base.host:
        raise ValueError("it must start with http:// or https:// and name a host")
    path, route = base.path.rstrip("/"), _ROUTES[api]
    if api is Api.OPENAI_RESPONSES and "/openai/deployments/" in path and _is_azure(base):
        # Azure's portal shows a deployment's own address, under which this API does not exist.
        return base.with_path(f"{path.partition('/deployments/')[0]}/v1{route}")
    if not path.endswith(route):
        if api is Api.ANTHROPIC:
            path = path.removesuffix("/v1") + "/v1"
        elif not path:
            path = "/openai/v1" if _is_azure(base) else "/v1"
        path += route
    url = base.with_path(path, keep_query=True)
    if "/openai/deployments/" in path and "api-version" not in url.query:
        url = url.update_query({"api-version": AZURE_VERSION})
    return url


def request_headers(endpoint: Endpoint, url: URL) -> dict[str, str]:
    headers = {
        "Content-Type": "application/json",
        "Accept": "text/event-stream, application/json",
        # A compressing proxy holds tokens back until its buffer is full.
        "Accept-Encoding": "identity",
    }
    if endpoint.api is Api.ANTHROPIC:
        headers["anthropic-version"] = ANTHROPIC_VERSION
    if not (key := endpoint.api_key.strip()):
        return headers
    if endpoint.api is Api.ANTHROPIC:
        headers["x-api-key"] = key
    # Azure takes a key in a header of its own, and an Entra token (a JWT) as a bearer.
    elif _is_azure(url) and not key.startswith("eyJ"):
        headers["api-key"] = key
    else:
        headers["Authorization"] = f"Bearer {key}"
    return headers


def _is_azure(url: URL) -> bool:
    return (url.host or "").endswith(_AZURE_HOSTS) or "api-version" in url.query
