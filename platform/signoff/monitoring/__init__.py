"""How a process tells the operator how it is doing: logs, metrics and readiness."""
