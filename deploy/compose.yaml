# A cluster on one machine. It reads .env from this folder: see docs/deployment.md.
name: signoff

x-signoff: &signoff
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: .env
  environment:
    DATABASE_URL: postgresql://signoff:${POSTGRES_PASSWORD:?Set it in .env.}@postgres/signoff
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env.}@redis:6379/0
    # A proxy on the host arrives from the gateway of a network in one of Docker's default ranges.
    SIGNOFF_TRUSTED_PROXIES: ${SIGNOFF_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}
  volumes: [data:/var/lib/signoff]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges=true]
  # At least 25 seconds more than SIGNOFF_DRAIN_SECONDS.
  stop_grace_period: 55s
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *signoff
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *signoff
    command: [worker]
    deploy: {replicas: 2}

  postgres:
    image: postgres:17
    # Each of Signoff's processes opens up to 17.
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: signoff
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env.}
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 256mb
    stop_grace_period: 60s
    restart: unless-stopped
    healthcheck:
      # Over TCP, on which the server that sets up a new volume does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=signoff]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    # It holds nothing that must last. It has a password since agents' commands may have the network.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env.}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env.}
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  postgres:
