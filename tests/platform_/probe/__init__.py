"""Routes, a socket, a service and a task that stand where an app would, to show the platform."""
