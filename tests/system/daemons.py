"""Private daemons for the system tests: their own folders, and loopback only."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLEETSTATE_BUILD", SOURCE / "build")).resolve()
STOCK_PLUGINS = Path("/usr/lib/collectd")


def wait_for(condition, what, seconds=90):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def host_environment():
    """For a program that loads our modules: a sanitizer's library must come first in it."""
    needed = subprocess.run(
        ["ldd", BUILD / ".libs/fleetstate.so"], capture_output=True, text=True, check=True
    ).stdout
    preload = re.findall(r"=> (\S*lib[at]san\S*)", needed)
    if not preload:
        return dict(os.environ)
    # The daemons leak by themselves; the unit tests look for leaks of ours.
    return {**os.environ, "LD_PRELOAD": " ".join(preload), "ASAN_OPTIONS": "detect_leaks=0"}


@dataclass
class Notification:
    severity: str
    host: str
    plugin: str
    instance: str
    message: str


class Collectd:
    """collectd with a log, a socket, our plugin and, unless `csv` is off, our values in csv files.

    `settings` is the inside of <Plugin fleetstate>, or None to leave us out, and `extra` is any other
    configuration. In both, $FOLDER stands for the daemon's folder. They may change while it is stopped."""

    def __init__(self, folder, settings="", extra="", interval=10, csv=True, write_threads=1):
        self.folder, self.settings, self.extra = Path(folder), settings, extra
        self.interval, self.csv, self.write_threads = interval, csv, write_threads
        self.data = self.folder / "data"
        self.socket = self.folder / "socket"
        self.config = self.folder / "collectd.conf"
        self.our_plugins = BUILD / ".libs"
        self.process = None
        (self.folder / "plugins").mkdir(parents=True, exist_ok=True)

    def configuration(self):
        text = f"""
            Hostname "collector"
            FQDNLookup false
            BaseDir "$FOLDER"
            PluginDir "$FOLDER/plugins"
            Interval {self.interval}
            WriteThreads {self.write_threads}
            LoadPlugin logfile
            <Plugin logfile>
              File "$FOLDER/log"
              PrintSeverity true
            </Plugin>
            LoadPlugin unixsock
            <Plugin unixsock>
              SocketFile "$FOLDER/socket"
              SocketGroup "{self.folder.group()}"
              DeleteSocket true
            </Plugin>
            {self.extra}
        """
        if self.settings is not None:
            text += "LoadPlugin fleetstate\n"
            text += f'<Plugin fleetstate>\nDataDir "{self.data}"\n{self.settings}\n</Plugin>\n'
        if self.csv:
            text += """
                LoadPlugin csv
                LoadPlugin match_regex
                <Plugin csv>
                  DataDir "$FOLDER/csv"
                </Plugin>
                <Chain "PostCache">
                  <Rule>
                    <Match "regex">
                      Plugin "^fleetstate$"
                    </Match>
                    Target "write"
                    Target "stop"
                  </Rule>
            """
            writers = {"fleetstate": "write_fleetstate", "network": "network", "rrdtool": "rrdtool"}
            named = "".join(
                f'Plugin "{writer}"\n' for name, writer in writers.items() if f"LoadPlugin {name}" in text
            )
            text += f'<Target "write">\n{named}</Target>\n' if named else 'Target "stop"\n'
            text += "</Chain>\n"
        return text.replace("$FOLDER", str(self.folder))

    def start(self, wrapper=()):
        text = self.configuration()
        self.config.write_text(text)
        # collectd has one PluginDir, and refuses links in it.
        for name in {*re.findall(r'(?m)^\s*<?LoadPlugin "?(\w+)', text), "write_fleetstate"}:
            origin = self.our_plugins if "fleetstate" in name else STOCK_PLUGINS
            shutil.copy(origin / f"{name}.so", self.folder / "plugins")
        starts = self.log().count("Initialization complete")
        with open(self.folder / "output", "a") as output:
            self.process = subprocess.Popen(
                [*wrapper, "/usr/sbin/collectd", "-f", "-C", self.config],
                stdout=output,
                stderr=output,
                env={**host_environment(), "TZ": "UTC"},
            )
        self.wait_for(
            lambda: self.log().count("Initialization complete") > starts and self.answers(), "the start"
        )
        return self

    def answers(self):
        try:
            return self.command("LISTVAL")
        except OSError:
            return False

    def wait_for(self, condition, what, seconds=90):
        def check():
            assert self.process.poll() is None, (self.folder / "output").read_text() + self.log()
            return condition()

        return wait_for(check, what, seconds)

    def stop(self):
        if not self.process:
            return
        process, self.process = self.process, None
        try:
            # If another of collectd's threads takes the signal, the main one sleeps on for an Interval.
            for _ in range(60):
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
            status = process.wait(0)
        finally:
            process.kill()
        output = (self.folder / "output").read_text()
        assert status == 0 and "Sanitizer" not in output and "runtime error" not in output, (
            output + self.log()
        )

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        self.process = None

    def command(self, *lines):
        """Sends lines to the socket, and returns the lines of the replies."""
        replies = []
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.socket))
            reader = connection.makefile(errors="replace")
            for first in range(0, len(lines), 100):
                burst = lines[first : first + 100]
                connection.sendall("".join(line + "\n" for line in burst).encode())
                for _ in burst:
                    replies.append(reader.readline().rstrip())
                    count = int(replies[-1].split()[0])
                    assert count >= 0, replies[-1]
                    replies += [reader.readline().rstrip() for _ in range(count)]
        return replies

    def put(self, samples, interval=None):
        """Sends (identifier, time, value) triples; a value may be "1:2" for a type with two sources."""
        interval = interval or self.interval
        self.command(
            *(f'PUTVAL "{name}" interval={interval} {when}:{value}' for name, when, value in samples)
        )

    def feed(self, path, *flags):
        command = [BUILD / "fleetstate", "feed", path, "--socket", self.socket, *map(str, flags)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def log(self):
        path = self.folder / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def notifications(self, plugin="fleetstate"):
        found = []
        for fields, message in re.findall(r"Notification: (.*?), message = (.*)", self.log()):
            field = dict(pair.split(" = ", 1) for pair in fields.split(", "))
            names = ("severity", "host", "plugin", "plugin_instance")
            found.append(Notification(*(field.get(name, "") for name in names), message))
        return [notification for notification in found if notification.plugin == plugin]

    def rows(self, identifier):
        """What the csv plugin wrote of one of our values: (time, value, ...) in the order of writing."""
        path = self.folder / "csv" / identifier
        files = sorted(path.parent.glob(path.name + "-????-??-??"))
        lines = [line for file in files for line in file.read_text().splitlines(keepends=True)[1:]]
        return [tuple(map(float, line.split(","))) for line in lines if line.endswith("\n")]

    def values(self, identifier):
        return {row[0]: row[1] for row in self.rows(identifier)}

    def wait_until(self, end, fleet="all"):
        """Waits until the step that ends at `end` has been written."""
        name = f"fleet-{fleet}/fleetstate-health/derive-dropped_overload"
        self.wait_for(lambda: max(self.values(name), default=0) >= end, f"the step that ends at {end}")

    def status(self):
        """The first fleet in status.json, or None."""
        path = self.data / "status.json"
        return json.loads(path.read_text())["fleets"][0] if path.exists() else None
