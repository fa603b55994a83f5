"""The kernel runs turns. docs/architecture.md explains it; these are its invariants.

- Every change to a session is one ``Change``: one transaction, under the session's row lock, that
  also writes the events which report it.
- A runner's changes go through its ``Lease``, which checks the fence in that same transaction.
- The next step follows from the rows alone (``steps.advance``). Starting, resuming and recovering
  are therefore the same code, and a transaction whose fate is unknown can simply be run again.
- A turn is queued only behind an open one, and only ``turns.end_turn`` ends it.
- Only a frame's last message can have open calls, and ending the frame ends them.
"""
