"""Replay twelve months of a simulated model that decays, with a mail server on this machine.

Usage: python examples/audit/replay.py FOLDER   (needs aiosmtpd, which the `test` extra has)
"""

import os
import socket
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from aiosmtpd.controller import Controller


class Inbox:
    def __init__(self, folder):
        self.folder, self.received = folder, 0

    async def handle_DATA(self, server, session, envelope):
        self.received += 1
        (self.folder / f"received-{self.received:02}.eml").write_bytes(envelope.content)
        return "250 OK"


def write_month(path, month, random):
    """From July, the ill look more and more like the well."""
    ill = random.random(1500) < 0.15
    signal = random.normal(size=len(ill)) + ill * (2.3 - 0.14 * max(month - 6, 0))
    risk = 1 / (1 + np.exp(1.73 - 2.3 * (signal - 1.15)))
    np.savetxt(path, np.column_stack([ill, risk]), "%d,%.4f", header="truth,probability", comments="")


def main(folder):
    folder.mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = folder / "audit.toml"
    config.write_text(Path(__file__).with_name("audit.toml").read_text().replace("2525", str(port)))
    server, random = Controller(Inbox(folder), "127.0.0.1", port), np.random.default_rng(1)
    server.start()
    try:
        for month in range(1, 13):
            write_month(folder / f"predictions-2026-{month:02}.csv", month, random)
            clock = {"SOURCE_DATE_EPOCH": str(int(datetime(2026, month, 25, 6, tzinfo=UTC).timestamp()))}
            run = subprocess.run([sys.executable, "-m", "reportgen", "audit", config, "-q"], env=os.environ | clock)
            print(f"2026-{month:02}: exit {run.returncode}, {server.handler.received} emails so far")
    finally:
        server.stop()
    print(f"Open {folder / 'reports' / 'index.html'}; the emails are in {folder}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
