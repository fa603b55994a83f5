"""A pretend shop for the refunds example: python3 shop.py [PORT]. It forgets all when it stops."""

import json
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Json = dict[str, Any]
Answer = tuple[int, Json]

ORDERS: dict[str, Json] = {
    "A-1001": {"items": {"Kettle": 39, "Mug": 12}, "status": "delivered"},
    "A-1002": {"items": {"Espresso machine": 480, "Milk jug": 19}, "status": "delivered"},
    "A-1003": {"items": {"Coffee roaster": 2600}, "status": "lost in transit"},
}
MAX_BODY_BYTES = 10_000


class Shop(HTTPServer):
    """It takes one request at a time. A real shop commits a refund and its key together."""

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.refunds: dict[str, Json] = {}
        self.answered: dict[str, tuple[Json, Answer]] = {}

    def find_order(self, number: str) -> Answer:
        if number not in ORDERS:
            return 404, {"error": f"There is no order {number}."}
        total = sum(ORDERS[number]["items"].values())
        return 200, ORDERS[number] | {"total": total, "refund": self.refunds.get(number)}

    def refund_once(self, key: str, request: Json) -> Answer:
        """A request that comes again under its key gets the first answer, and moves no money."""
        if not key:
            return 400, {"error": "A refund needs an Idempotency-Key header."}
        if key not in self.answered:
            self.answered[key] = request, self.refund(request["order"], request["amount"])
        first_request, answer = self.answered[key]
        if request != first_request:
            return 422, {"error": "This Idempotency-Key was used for another refund."}
        return answer

    def refund(self, number: str, amount: float) -> Answer:
        status, order = self.find_order(number)
        if status != 200:
            return status, order
        if order["refund"]:
            return 409, {"error": f"Order {number} has been refunded already."}
        if not 0 < amount <= order["total"]:
            return 422, {"error": f"The amount must be above 0, and at most {order['total']}."}
        self.refunds[number] = {"reference": f"R-{len(self.refunds) + 1}", "amount": amount}
        print(f"Refunded ${amount:.2f} on order {number}.", flush=True)
        return 200, self.refunds[number]


class Handler(BaseHTTPRequestHandler):
    server: Shop
    timeout = 5

    def do_POST(self) -> None:
        try:
            status, answer = self.answer()
        except (ValueError, KeyError, TypeError):
            status, answer = 400, {"error": "Send JSON with an order, and to refund, an amount."}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def answer(self) -> Answer:
        length = int(self.headers.get("Content-Length", 0))
        if not 0 <= length <= MAX_BODY_BYTES:
            return 413, {"error": f"A request has at most {MAX_BODY_BYTES} bytes."}
        request = json.loads(self.rfile.read(length))
        if self.path == "/find-order":
            return self.server.find_order(request["order"])
        if self.path == "/refund":
            return self.server.refund_once(self.headers.get("Idempotency-Key", ""), request)
        return 404, {"error": "The shop has /find-order and /refund."}


if __name__ == "__main__":
    with Shop(int(sys.argv[1]) if sys.argv[1:] else 9000) as shop, suppress(KeyboardInterrupt):
        print(f"The shop is open at http://127.0.0.1:{shop.server_port}", flush=True)
        shop.serve_forever()
