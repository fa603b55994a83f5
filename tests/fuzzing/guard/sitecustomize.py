"""Python runs this as it starts. The fuzzed server may then reach only FUZZING_PORTS."""

import os
import sys

PORTS = {int(port) for port in os.environ["FUZZING_PORTS"].split()}


def refuse_other_addresses(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        address = arguments[1]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[:2]
    else:
        return
    if address is not None and address not in [("127.0.0.1", port) for port in PORTS]:
        raise ConnectionRefusedError("A server that is being fuzzed dials nothing.")


sys.addaudithook(refuse_other_addresses)
