"""Makes one attempt on something that the test set up, and says how it went."""

import os
import socket
import sys
import time
from pathlib import Path

from wit_world import exports
from wit_world.imports import options, output


def reach(port, kind):
    with socket.socket(socket.AF_INET, kind) as connection:
        connection.connect(("127.0.0.1", int(port)))
        return connection.send(b"hello")


ATTEMPTS = {
    "read": lambda path: Path(path).read_text(),
    "write": lambda path: Path(path).write_text("hello"),
    "list": os.listdir,
    "variable": os.environ.get,
    "stdin": lambda _: sys.stdin.read(),
    "tcp": lambda port: reach(port, socket.SOCK_STREAM),
    "udp": lambda port: reach(port, socket.SOCK_DGRAM),
    "sleep": lambda seconds: time.sleep(float(seconds)),
    "print": lambda text: print(f"\x1b[2J{text}", flush=True),
    "raise": int,
}


class Reporter(exports.Reporter):
    def run(self):
        attempt, target = options.values("words")
        try:
            output.text(f"got {ATTEMPTS[attempt](target)!r}\n")
        except OSError:
            output.text("refused\n")
        return 0
