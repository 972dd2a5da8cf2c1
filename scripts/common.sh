# shellcheck shell=bash
# What the scripts share. They source it.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=$(nproc)

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
  local log=$1
  shift
  mkdir -p "$(dirname "$log")"
  "$@" >"$log" 2>&1 && return
  tail -n 60 "$log" >&2
  die "$1 failed; all of its output is in $log"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

services_at_boot() { find /etc/rc2.d -name 'S*' -printf '%f\n' | cut -c4- | sort; }

# installed NAME: also under another name, as libcurl3t64-gnutls is.
installed() {
  dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' |
    awk -v name="$1" '$1 == "installed" { for (i = 2; i <= NF; i++) found += $i == name || $i == name "," }
      END { exit !found }'
}

# offered NAME...: prints them, but for those ending in ? that apt does not have.
offered() {
  local name
  for name; do
    if [[ $name != *\? || $(LC_ALL=C apt-cache policy "${name%\?}") =~ Candidate:\ [0-9] ]]; then
      echo "${name%\?}"
    fi
  done
}

# Debian starts the daemons that it installs. Ours are all private, so those of
# packages that are new here stay off, also after a reboot.
apt_install() {
  local policy=/usr/sbin/policy-rc.d ours=false status=0 before service names
  before=$(services_at_boot)
  if [[ ! -e $policy ]]; then
    ours=true
    printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin "$policy"
  fi
  as_root apt-get update && mapfile -t names < <(offered "$@") &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y \
      --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "${names[@]}" ||
    status=$?
  if $ours; then as_root rm "$policy"; fi
  for service in $(comm -13 <(echo "$before") <(services_at_boot)); do
    case $service in
    apache2 | collectd | ganglia-monitor | gmetad | mosquitto | netdata | nginx | prometheus* | rrdcached)
      as_root update-rc.d "$service" disable
      ;;
    esac
  done
  return $status
}

# need GROUP...: installs what scripts/packages lists for these groups.
need() {
  local group names name missing=()
  command -v dpkg-query >/dev/null || {
    say "This is not Debian: scripts/packages lists what is needed."
    return 0
  }
  while read -r group names; do
    [[ " $* " == *" $group "* ]] || continue
    for name in $names; do
      installed "${name%\?}" || missing+=("$name")
    done
  done <"$top/scripts/packages"
  names=$(offered "${missing[@]}" | xargs)
  [[ $names ]] || return 0
  say "Installing $names"
  quietly "$top/build/apt.log" apt_install "${missing[@]}"
}

# conda_forge NAME SPEC...: puts a program that Debian lacks on the PATH.
conda_forge() {
  local prefix=$top/build/tools/$1
  shift
  [[ -d $prefix/bin ]] ||
    quietly "$prefix.log" micromamba create -y -p "$prefix" --override-channels -c conda-forge "$@"
  PATH=$PATH:$prefix/bin
}

# configure_in FOLDER [CONFIGURE_ARGUMENT...]: unless that has been done.
configure_in() {
  local folder=$1
  shift
  [[ -x $top/configure ]] || quietly "$top/build/autoreconf.log" autoreconf -i "$top"
  [[ -f $folder/Makefile ]] ||
    quietly "$folder/configure.log" env -C "$folder" "$top/configure" "$@"
}

# build_in FOLDER [CONFIGURE_ARGUMENT...]
build_in() {
  configure_in "$@"
  quietly "$1/make.log" make -C "$1" -j "$jobs"
}
