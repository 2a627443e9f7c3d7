"""relay.py SECONDS ADDRESS: forwards a loopback port to ADDRESS:22 with that round-trip delay.

It prints the port, and ends when its stdin does.
"""

import asyncio
import os
import sys
import time


async def forward(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
    """Delays each chunk from when it arrived, so that throughput is not limited."""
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
            queue.put_nowait((time.monotonic() + delay, chunk))
    except ConnectionError:
        pass
    queue.put_nowait((time.monotonic() + delay, b""))
    await delivery


async def main(round_trip: float, address: str) -> None:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(address, 22)
        await asyncio.gather(
            forward(reader, far_writer, round_trip / 2), forward(far_reader, writer, round_trip / 2)
        )

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)
    # Ending the loop would cancel the connections that are still closing, with a traceback for each.
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1]), sys.argv[2]))
