"""Ganglia for the system tests: made-up dumps, a server for them, and the real daemons."""

import ctypes
import fcntl
import math
import os
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
import xml.etree.ElementTree as ElementTree
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from daemons import BUILD, SOURCE, host_environment, wait_for

START = 1767225600
MODULE = BUILD / ".libs/modfleetstate.so"


def metric(name, value, kind="double", tn=0, tmax=60, dmax=0, slope="both", units=""):
    return (
        f'<METRIC NAME="{name}" VAL="{value}" TYPE="{kind}" UNITS="{units}" TN="{tn}" TMAX="{tmax}" '
        f'DMAX="{dmax}" SLOPE="{slope}">\n<EXTRA_DATA>\n<EXTRA_ELEMENT NAME="DESC" VAL="this & that"/>\n'
        "</EXTRA_DATA>\n</METRIC>\n"
    )


def host(name, *metrics, tn=0, dmax=0, **values):
    inside = "".join([*metrics, *(metric(*pair) for pair in values.items())])
    return f'<HOST NAME="{name}" IP="10.0.0.1" TN="{tn}" TMAX="20" DMAX="{dmax}">\n{inside}</HOST>\n'


def cluster(name, *hosts, when=START):
    return f'<CLUSTER NAME="{name}" LOCALTIME="{when}" OWNER="AT&T">\n{"".join(hosts)}</CLUSTER>\n'


def grid(name, *parts, when=START):
    return f'<GRID NAME="{name}" AUTHORITY="" LOCALTIME="{when}">\n{"".join(parts)}</GRID>\n'


def dump(*parts):
    return (
        '<?xml version="1.0" encoding="ISO-8859-1" standalone="yes"?>\n<!DOCTYPE GANGLIA_XML [\n'
        "<!ELEMENT GANGLIA_XML (GRID|CLUSTER|HOST)*>\n]>\n"
        f'<GANGLIA_XML VERSION="3.7.2" SOURCE="gmond">\n{"".join(parts)}</GANGLIA_XML>\n'
    ).encode()


class Server:
    """Gives each connection the next of `answers`, then the last for ever. None is an answer that hangs."""

    def __init__(self, *answers):
        self.answers, self.served, self.hanging = answers, 0, []
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.address = "{}:{}".format(*self.socket.getsockname())
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def serve(self):
        with suppress(OSError):
            while True:
                connection, _ = self.socket.accept()
                answer = self.answers[min(self.served, len(self.answers) - 1)]
                self.served += 1
                if answer is None:
                    self.hanging.append(connection)
                    continue
                with connection, suppress(ConnectionError):
                    answer(connection) if callable(answer) else connection.sendall(answer)

    def stop(self):
        self.socket.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        for each in [self.socket, *self.hanging]:
            each.close()


@contextmanager
def private_network():
    """gmetad binds every address, so this thread and what it starts see only a loopback of their own."""
    new_network, set_flags, up = 0x40000000, 0x8914, 1
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as home:
        if libc.unshare(new_network) != 0:
            pytest.skip("Ganglia's daemons are run only in a network namespace, which needs root")
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, set_flags, struct.pack("16sH22x", b"lo", up))
            yield
        finally:
            assert libc.setns(home.fileno(), new_network) == 0


class Daemon:
    def __init__(self, folder, port):
        self.folder, self.port, self.process = folder, port, None
        self.address = f"127.0.0.1:{port}"
        folder.mkdir()

    def launch(self, command, environment=None):
        with open(self.folder / "output", "a") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        self.wait_for(self.download, "the start")
        return self

    def download(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as connection:
            return connection.makefile("rb").read()

    def log(self):
        return (self.folder / "output").read_text(errors="replace")

    def wait_for(self, condition, what):
        def check():
            assert self.process.poll() is None, self.log()
            return condition()

        try:
            return wait_for(check, what, 60)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{self.log()}") from None

    def metrics(self):
        """The attributes of each metric, with its extra data, by host and name."""
        return {
            (node.get("NAME"), each.get("NAME")): each.attrib
            | {extra.get("NAME"): extra.get("VAL") for extra in each.iter("EXTRA_ELEMENT")}
            for node in ElementTree.fromstring(self.download()).iter("HOST")
            for each in node
        }

    def stop(self):
        """Returns the exit status."""
        if not self.process:
            return None
        process, self.process = self.process, None
        process.send_signal(signal.SIGTERM)
        try:
            status = process.wait(30)
        finally:
            process.kill()
        assert "Sanitizer" not in self.log() and "runtime error" not in self.log(), self.log()
        return status


class Gmond(Daemon):
    """A unicast gmond, with our module as the example loads it unless `settings` is None."""

    # Its own /dev, so that its syslog is ours.
    ENCLOSE = (
        'for f in null urandom; do mount --bind /dev/$f "$0/$f"; done; mount --rbind "$0" /dev; exec "$@"'
    )

    def __init__(self, folder, port=8649, settings=None, name="shop", overall="", channel="", extra=""):
        super().__init__(folder, port)
        self.data, self.config = folder / "data", folder / "gmond.conf"
        text = f"""
            globals {{ daemonize = no  setuid = yes  user = nobody  override_hostname = "collector"
                       override_ip = "10.0.0.250"  {overall} }}
            cluster {{ name = "{name}" }}
            udp_send_channel {{ host = 127.0.0.1  port = {port} }}
            udp_recv_channel {{ bind = 127.0.0.1  port = {port} }}
            tcp_accept_channel {{ bind = 127.0.0.1  port = {port}  {channel} }}
            {extra}
        """
        if settings is not None:
            (folder / "fleetstate.conf").write_text(f'DataDir "{self.data}"\n{settings}\n')
            example = (SOURCE / "examples/ganglia/modfleetstate.conf").read_text()
            text += example.replace("/usr/local/lib/ganglia", str(MODULE.parent)).replace(
                '"/etc/ganglia', f'"{folder}'
            )
        self.config.write_text(text)
        (folder / "dev").mkdir()
        for device in ("null", "urandom"):
            (folder / "dev" / device).touch()
        self.syslog = []
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.listener.bind(str(folder / "dev/log"))
        (folder / "dev/log").chmod(0o666)
        threading.Thread(target=self.listen).start()

    def listen(self):
        with self.listener:
            while line := self.listener.recv(4096):
                self.syslog.append(line.decode(errors="replace"))

    def start(self):
        enclosure = ["unshare", "--mount", "sh", "-ec", self.ENCLOSE, self.folder / "dev"]
        variables = [f"{name}={value}" for name, value in host_environment().items() - os.environ.items()]
        return self.launch([*enclosure, "env", *variables, "/usr/sbin/gmond", "-f", "-c", self.config])

    def gmetric(self, node, name, value, kind="double", units=""):
        spoof = f"10.0.{len(node)}.{sum(node.encode()) % 250}:{node}"
        command = ["gmetric", "-c", self.config, "-S", spoof, "-n", name, "-v", str(value)]
        subprocess.run([*command, "-t", kind, "-u", units], check=True, stdout=subprocess.DEVNULL)

    def value(self, name):
        """One of the module's metrics, or NaN."""
        return float(self.metrics().get(("collector", f"fleetstate.{name}"), {}).get("VAL", "nan"))

    def close(self):
        try:
            self.stop()
        finally:
            self.listener.shutdown(socket.SHUT_RDWR)


class Gmetad(Daemon):
    """Polls each second. `sources` maps names to daemons."""

    def __init__(self, folder, sources, port=8651, extra=""):
        super().__init__(folder, port)
        self.rrds = folder / "rrds"
        self.rrds.mkdir()
        lines = "".join(f'data_source "{name}" 1 {daemon.address}\n' for name, daemon in sources.items())
        (folder / "gmetad.conf").write_text(
            f'{lines}gridname "grid{port}"\nauthority "http://localhost/"\nsetuid off\nxml_port {port}\n'
            f'interactive_port {port + 1}\nrrd_rootdir "{self.rrds}"\n'
            f'RRAs "RRA:AVERAGE:0.5:1:3600"\n{extra}\n'
        )

    def start(self):
        return self.launch(["/usr/sbin/gmetad", "-d", "1", "-c", self.folder / "gmetad.conf"])

    def stored(self, name):
        """The known values of the last minute in CLUSTER/HOST/METRIC."""
        command = ["rrdtool", "fetch", self.rrds / f"{name}.rrd", "AVERAGE", "-s", "-60"]
        rows = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[2:]
        return [value for row in rows if not math.isnan(value := float(row.split()[1]))]

    def backfill(self, name, rows):
        """Makes CLUSTER/HOST/METRIC as gmetad would have, from (time, value) pairs."""
        path = self.rrds / f"{name}.rrd"
        path.parent.mkdir(parents=True, exist_ok=True)
        layout = ["--step", "1", "DS:sum:GAUGE:8:U:U", "RRA:AVERAGE:0.5:1:3600"]
        subprocess.run(["rrdtool", "create", path, "--start", str(rows[0][0] - 1), *layout], check=True)
        subprocess.run(["rrdtool", "update", path, *(f"{when}:{value}" for when, value in rows)], check=True)


class Site:
    """Makes daemons in one folder, and stops them when `stack` closes."""

    def __init__(self, stack):
        self.stack = stack
        stack.enter_context(private_network())
        # pytest's own folders are closed to gmond's user.
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)

    def gmond(self, settings=None, port=8649, **options):
        daemon = Gmond(self.folder / f"gmond{port}", port, settings, **options)
        self.stack.callback(daemon.close)
        return daemon

    def gmetad(self, sources, port=8651, **options):
        daemon = Gmetad(self.folder / f"gmetad{port}", sources, port, **options)
        self.stack.callback(daemon.stop)
        return daemon


@contextmanager
def site():
    if not (MODULE.exists() and shutil.which("gmetric") and Path("/usr/sbin/gmetad").exists()):
        pytest.skip("needs the gmond module, ganglia-monitor and gmetad")
    with ExitStack() as stack:
        yield Site(stack)


def shop(when, node):
    """Simulated values of one host. For 20 seconds in each minute the load climbs, and latency with it."""
    phase, jitter = when % 60, math.sin(when * 12.9898 + len(node) + ord(node[-1])) / 10
    load = 1 + jitter if phase < 40 else 4 + (phase - 40) / 10 + jitter
    return {
        "load_one": round(load, 3),
        "cpu_user": round(15 * load + 10 * math.cos(when * 7.1), 1),
        "latency": round(0.5 if phase >= 48 else 0.1 + jitter / 10, 3),
    }


NODES = ("web1", "web2", "web3")
LEARNING = """
    Step 1
    <SLO "checkout">
      Metric "latency"
      Max 0.3
      Horizon 5
    </SLO>
    <States>
      Step 1
    </States>
"""


def warm_shop(site, settings=""):
    """Starts a gmond with our module, and a gmetad whose files hold a quarter of an hour to learn from."""
    gmond = site.gmond(f'History "{site.folder}/gmetad8651/rrds/shop"\n{settings}{LEARNING}')
    gmetad = site.gmetad({"shop": gmond})
    now = int(time.time())
    for node in NODES:
        for name in shop(0, node):
            past = [(when, shop(when, node)[name]) for when in range(now - 900, now)]
            gmetad.backfill(f"shop/{node}/{name}", past)
    return gmond.start(), gmetad.start()


def hold(gmond, second):
    """Sends the values of that second in the minute. Ganglia holds them until the next."""
    for node in NODES:
        for name, value in shop(second, node).items():
            gmond.gmetric(node, name, value, units="s" if name == "latency" else "")
