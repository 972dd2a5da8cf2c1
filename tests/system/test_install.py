"""The ways to install: Debian's packages, the tarball and a clone."""

import os
import subprocess

import pytest
import shop
from daemons import BUILD, SOURCE

pytestmark = pytest.mark.slow

# Runs in a copy of this system that vanishes afterwards, so nothing is really installed.
IN_A_COPY = """
mount -t tmpfs none "$0" && mkdir "$0/upper" "$0/work" "$0/root"
mount -t overlay none -o "lowerdir=/,upperdir=$0/upper,workdir=$0/work" "$0/root"
for folder in dev proc sys; do mount --rbind /$folder "$0/root/$folder"; done
cp --remove-destination /etc/hosts /etc/resolv.conf "$0/root/etc"
mkdir "$0/root/packages" && cp "$1"/*.deb "$0/root/packages"
chroot "$0/root" bash -exc "$2"
"""

PACKAGES = """
export DEBIAN_FRONTEND=noninteractive
printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d
apt-get install -y --no-install-recommends collectd /packages/*.deb
dpkg --verify collectd | (! grep /etc/collectd)

# run_until COMMAND DAEMON...: in a network of its own, with loopback alone.
run_until() {
  local loopback='ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo'
  unshare -n sh -c "$loopback"' && exec "$@"' sh "${@:2}" &
  local status=1
  for _ in $(seq 120); do sleep 1 && eval "$1" && status=0 && break; done
  kill $! && wait $! || true
  return $status
}
rrd=/var/lib/collectd/rrd
run_until "test -e $rrd/fleet-all/fleetstate/fleet_metric-load.load.shortterm.rrd" collectd -f
fleetstate status | grep '1 reporting'
run_until "fleetstate status --data-dir /var/lib/ganglia/fleetstate | grep '1 reporting'" gmond -f

apt-get remove -y collectd-fleetstate ganglia-module-fleetstate
rm -r $rrd/*
run_until "ls $rrd/*/load/load.rrd" collectd -f
gmond -m | grep load_one
test -s /var/lib/collectd/fleetstate/models -a -s /var/lib/ganglia/fleetstate/models
apt-get purge -y collectd-fleetstate ganglia-module-fleetstate
test ! -e /var/lib/collectd/fleetstate -a ! -e /var/lib/ganglia/fleetstate
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="a copy of the system needs root")
def test_the_packages_work_beside_debians_daemons_and_leave_them_working(tmp_path):
    subprocess.run([SOURCE / "scripts/package"], check=True)
    subprocess.run(
        ["unshare", "-m", "sh", "-ec", IN_A_COPY, tmp_path, SOURCE / "build/debian", PACKAGES], check=True
    )


@pytest.mark.parametrize("origin", ["tarball", "clone"])
def test_it_installs_outside_the_checkout_and_does_its_job(origin, collectd, tmp_path):
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    if origin == "clone":
        subprocess.run(["git", "clone", "-q", SOURCE.as_uri(), source], check=True)
        subprocess.run(["autoreconf", "-i"], cwd=source, check=True)
    else:
        subprocess.run(["make", "-C", BUILD, "dist", "distdir=unpacked"], check=True)
        subprocess.run(["tar", "-xf", BUILD / "unpacked.tar.xz", "-C", tmp_path], check=True)
        (tmp_path / "unpacked").rename(source)
    configure = [
        "./configure",
        f"--prefix={prefix}",
        f"--with-collectd-plugindir={prefix}/plugins",
        "CFLAGS=-O0",
    ]
    subprocess.run(configure, cwd=source, check=True)
    subprocess.run(["make", f"-j{os.cpu_count()}", "install"], cwd=source, check=True)
    subprocess.run(["rm", "-rf", source], check=True)

    daemon = collectd(shop.SETTINGS, interval=shop.STEP)
    daemon.our_plugins = prefix / "plugins"
    shop.feed(daemon.start())
    assert daemon.values(shop.RISK) and daemon.values(shop.STATE) and "WARNING" in shop.severities(daemon)
    status = subprocess.check_output(
        [prefix / "bin/fleetstate", "status", "--data-dir", daemon.data], text=True
    )
    assert "SLO shop" in status
    assert (prefix / "share/fleetstate/types.db").exists()
