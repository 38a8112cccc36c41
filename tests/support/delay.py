"""A TCP relay on loopback that makes a server seem far away, without limiting its throughput."""
import contextlib
import queue
import socket
import threading
import time


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


class DelayProxy:
    def __init__(self, server_port, round_trip):
        self.server_port = server_port
        self.round_trip = round_trip
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.port = self.listener.getsockname()[1]

    def __enter__(self):
        in_background(self._accept)
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                in_background(self._connect, self.listener.accept()[0])

    def _connect(self, client):
        time.sleep(self.round_trip)  # TCP's own handshake.
        server = socket.create_connection(("127.0.0.1", self.server_port))
        for source, sink in ((client, server), (server, client)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            in_flight = queue.SimpleQueue()
            in_background(self._receive, source, in_flight)
            in_background(self._deliver, in_flight, sink)

    def _receive(self, source, in_flight):
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 16):
                in_flight.put((time.monotonic() + self.round_trip / 2, chunk))
        in_flight.put(None)

    @staticmethod
    def _deliver(in_flight, sink):
        with contextlib.suppress(OSError):
            for due, chunk in iter(in_flight.get, None):
                time.sleep(max(0, due - time.monotonic()))
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)
