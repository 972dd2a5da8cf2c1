"""The service's client. It tells collectd's statsd plugin how long each request took.

usage: client.py SERVICE_PORT STATSD_PORT"""

import random
import socket
import sys
import time
from http.client import HTTPConnection

MEAN_PAUSE = 0.01


def pause() -> None:
    """Uneven, to keep the requests out of step with the load's bursts."""
    time.sleep(random.uniform(0, 2 * MEAN_PAUSE))


def timed_request(service: HTTPConnection) -> float:
    began = time.perf_counter()
    service.request("GET", "/")
    service.getresponse().read()
    return time.perf_counter() - began


def report(seconds: float, statsd_port: int) -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as statsd:
        statsd.sendto(f"request:{1000 * seconds:.3f}|ms".encode(), ("127.0.0.1", statsd_port))


def browse(service: HTTPConnection, statsd_port: int) -> None:
    while True:
        pause()
        report(timed_request(service), statsd_port)


if __name__ == "__main__":
    browse(HTTPConnection("127.0.0.1", int(sys.argv[1])), int(sys.argv[2]))
