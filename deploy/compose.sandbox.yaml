# Lets bubblewrap, and so the agents' shell, work in the containers. It lifts three of Docker's
# guards to do so: see docs/deployment.md.
x-sandbox: &sandbox
  security_opt:
    - seccomp=unconfined
    - apparmor=unconfined
    - systempaths=unconfined

services:
  # The server runs no commands, but it offers the shell only if it finds a working sandbox.
  web: *sandbox
  worker: *sandbox
