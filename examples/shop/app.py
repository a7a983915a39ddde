"""A tea shop. POST an order to /orders, and get a receipt back."""

from http.server import BaseHTTPRequestHandler, HTTPServer

from orders import InvalidOrder, parse_order
from receipts import render_receipt


class ShopHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path != "/orders":
            self.send_error(404)
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            order = parse_order(body)
        except InvalidOrder as error:
            self.send_error(400, explain=str(error))
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(render_receipt(order).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", 8000), ShopHandler).serve_forever()
