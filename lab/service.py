"""The HTTP service under test. A request computes, writes to the disk, and sends a page.

usage: service.py PORT FILE"""

import hashlib
import mmap
import os
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

HASH_ROUNDS = 4000
PAGE = bytes(64 * 1024)
BLOCK = mmap.mmap(-1, 16 * 1024)  # aligned, as O_DIRECT needs


def serve(port: int, journal: int) -> None:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):
                super().handle()

        def do_GET(self) -> None:
            hashlib.pbkdf2_hmac("sha256", self.path.encode(), b"lab", HASH_ROUNDS)
            os.pwrite(journal, BLOCK, 0)
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(PAGE)))
            self.end_headers()
            self.wfile.write(PAGE)

    HTTPServer(("127.0.0.1", port), Handler).serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]), os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT | os.O_DIRECT))
