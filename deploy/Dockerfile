# From the top of the repository: docker build --file deploy/Dockerfile --tag signoff .
ARG BASE=python:3.13-slim-trixie

FROM ${BASE} AS build
WORKDIR /source
RUN python -m venv /opt/signoff
COPY requirements/runtime.txt requirements/
RUN /opt/signoff/bin/pip install --no-cache-dir --requirement requirements/runtime.txt
COPY . .
RUN /opt/signoff/bin/pip install --no-cache-dir --no-deps . && /opt/signoff/bin/pip check

FROM ${BASE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap curl tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/signoff signoff \
    && install --directory --owner signoff --group signoff --mode 700 /var/lib/signoff
COPY --from=build /opt/signoff /opt/signoff

# A worker answers on the server's port, so that one health check fits both.
ENV PATH=/opt/signoff/bin:$PATH \
    SIGNOFF_DATA_DIR=/var/lib/signoff/data \
    SIGNOFF_WORKER_ADDRESS=0.0.0.0:8000
# A number, which Kubernetes can tell from root.
USER 10001:10001
WORKDIR /var/lib/signoff
VOLUME /var/lib/signoff
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8000/healthz"]

# tini reaps what commands and MCP servers leave behind. It passes SIGTERM to Signoff alone, so
# running tools can finish.
ENTRYPOINT ["tini", "--", "signoff"]
CMD ["serve", "--host", "0.0.0.0"]
