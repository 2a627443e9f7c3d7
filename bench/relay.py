"""Forwards a loopback port to port 22 of each address, over one slow or distant link.

It prints the ports on one line, and ends when its stdin does.
"""

import argparse
import asyncio
import os
import sys
import time
from dataclasses import dataclass
from functools import partial

# How far ahead of the link a sender may get, in seconds.
BUFFERED = 0.02


@dataclass
class Direction:
    """One way along the link, which all connections share."""

    delay: float
    seconds_a_byte: float
    free_at: float = 0

    async def forward(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        """Delays each chunk from when it was sent, so that distance does not limit throughput."""
        queue: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def deliver() -> None:
            while True:
                due, chunk = await queue.get()
                await asyncio.sleep(due - time.monotonic())
                if not chunk:
                    return sink.close()
                sink.write(chunk)

        delivery = asyncio.create_task(deliver())
        try:
            while chunk := await source.read(1 << 16):
                now = time.monotonic()
                self.free_at = max(self.free_at, now) + len(chunk) * self.seconds_a_byte
                queue.put_nowait((self.free_at + self.delay, chunk))
                await asyncio.sleep(self.free_at - now - BUFFERED)
        except ConnectionError:
            pass
        queue.put_nowait((time.monotonic() + self.delay, b""))
        await delivery


async def main(args: argparse.Namespace) -> None:
    out, back = (Direction(args.round_trip / 2, 8e-6 / args.megabits) for _ in range(2))

    async def serve(to: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(to, 22)
        await asyncio.gather(out.forward(reader, far_writer), back.forward(far_reader, writer))

    servers = [
        await asyncio.start_server(partial(serve, to), "127.0.0.1", 0) for to in args.address
    ]
    print(*(server.sockets[0].getsockname()[1] for server in servers), flush=True)
    await asyncio.to_thread(sys.stdin.read)
    # Ending the loop would cancel the connections that are still closing, with a traceback for each.
    os._exit(0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--round-trip", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--megabits", type=float, default=float("inf"), help="a second")
    parser.add_argument("address", nargs="+")
    asyncio.run(main(parser.parse_args()))
