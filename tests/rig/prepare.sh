#!/bin/bash
# Usage: prepare.sh CACHE_DIR
#
# Puts what boot.sh needs into CACHE_DIR: Debian's kernel, an initramfs with busybox and perf, and
# the emulated_imc module. Needs no root and installs nothing. Delete CACHE_DIR to move to a newer
# kernel. Exits 77 where the rig cannot be had.
set -euo pipefail
export LC_ALL=C
umask 022

unavailable() {
  echo "QEMU rig unavailable: $*" >&2
  exit 77
}

fail() {
  echo "prepare.sh: $*" >&2
  exit 1
}

check_host() {
  grep -qsx 'ID=debian' /etc/os-release || unavailable "the host is not Debian"
  for tool in apt-get apt-cache dpkg dpkg-deb qemu-system-x86_64 cpio make gcc; do
    command -v "$tool" >/dev/null || unavailable "$tool is not installed"
  done
  [[ $(dpkg --print-architecture) == amd64 ]] || unavailable "the host is not amd64"
}

# The host's sources, keys and proxy with a state of our own, in which nothing is installed: apt
# then fetches all of perf's dependencies, whatever the host has.
configure_apt() {
  mkdir -p "$work/apt/lists/partial" "$work/apt/archives/partial"
  : >"$work/apt/status"
  cat >"$work/apt/conf" <<EOF
Dir::State "$work/apt";
Dir::State::status "$work/apt/status";
Dir::Cache "$work/apt";
Dir::Cache::pkgcache "pkgcache.bin";
Debug::NoLocking "true";
APT::Sandbox::User "$(id -un 2>/dev/null)";
APT::Install-Recommends "false";
Acquire::Languages "none";
// These hooks would refresh the host's own caches.
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
EOF
}

apt_get() { apt-get -c "$work/apt/conf" -qy "$@" >>"$cache/apt.log" 2>&1; }

# Usage: dependency PACKAGE PATTERN. Kernel package names hold an ABI number that keeps changing.
dependency() {
  apt-cache -c "$work/apt/conf" depends "$1" 2>>"$cache/apt.log" |
    sed -n "s/^ *Depends: \($2\)\$/\1/p" | grep .
}

download() {
  local image headers common kbuild
  configure_apt
  : >"$cache/apt.log"
  # An unrelated source may fail here. If Debian's did, the next steps fail too.
  apt_get update || true
  mkdir "$work/kernel" "$work/headers"
  {
    image=$(dependency linux-image-amd64 'linux-image-.*') &&
      headers=$(dependency linux-headers-amd64 'linux-headers-.*') &&
      common=$(dependency "$headers" 'linux-headers-.*-common') &&
      kbuild=$(dependency "$headers" 'linux-kbuild-.*') &&
      (cd "$work/kernel" && apt_get download "$image") &&
      (cd "$work/headers" && apt_get download "$headers" "$common" "$kbuild") &&
      apt_get install --download-only busybox-static linux-perf
  } || unavailable "could not download Debian's kernel and tools, see $cache/apt.log"
}

# Usage: unpack DIR DEB...
unpack() {
  for deb in "${@:2}"; do dpkg-deb -x "$deb" "$1"; done
}

# perf gets a loader and libraries of its own: programs from the host may bring another glibc.
build_initramfs() {
  local tools=$work/tools root=$work/root loader
  unpack "$tools" "$work"/apt/archives/*.deb
  mkdir -p "$root/bin" "$root/opt/perf"
  loader=$(find "$tools" -type f -name ld-linux-x86-64.so.2)
  cp "$(find "$tools" -type f -path '*/bin/busybox')" "$root/bin"
  cp "$tools/usr/bin/perf" "$loader" "$root/opt/perf"
  "$loader" --library-path "$tools/lib/x86_64-linux-gnu:$tools/usr/lib/x86_64-linux-gnu" \
    --list "$tools/usr/bin/perf" |
    sed -n '/ld-linux/!s/.* => \(.*\) (0x.*/\1/p' | xargs -d '\n' cp -L -t "$root/opt/perf"
  cat >"$root/bin/perf" <<'EOF'
#!/bin/sh
exec /opt/perf/ld-linux-x86-64.so.2 --library-path /opt/perf /opt/perf/perf "$@"
EOF
  chmod +x "$root/bin/perf"
  (cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$cache/base.cpio"
}

build_base() {
  download
  dpkg-deb --fsys-tarfile "$work"/kernel/*.deb |
    tar -xO --wildcards './boot/vmlinuz-*' >"$cache/vmlinuz"
  rm -rf "$cache/headers"
  mv "$work/headers" "$cache/headers"
  build_initramfs
}

# kbuild cannot handle spaces in paths, so both the headers and the sources go to $work.
build_module() {
  local headers common
  unpack "$work/kbuild" "$cache"/headers/*.deb
  headers=$(echo "$work"/kbuild/usr/src/linux-headers-*-amd64)
  common=$(echo "$work"/kbuild/usr/src/linux-headers-*-common)
  # Debian's Makefile includes the common one by its installed path.
  echo "include $common/Makefile" >"$headers/Makefile"
  cp -r "$rig/emulated_imc" "$work/module"
  # An empty environment keeps out the flags of whichever build runs the tests.
  env -i PATH="$PATH" make -C "$headers" M="$work/module" modules >"$work/make.log" 2>&1 ||
    fail "the module did not build:"$'\n'"$(cat "$work/make.log")"
  cp "$work/module/emulated_imc.ko" "$cache"
}

# Usage: refresh NAME INPUT... Runs build_NAME unless it last succeeded on the same inputs.
refresh() {
  local stamp=$cache/$1.stamp digest
  digest=$(cat "${@:2}" | sha256sum)
  [[ -f $stamp && $(<"$stamp") == "$digest" ]] && return
  rm -f "$stamp"
  "build_$1"
  echo "$digest" >"$stamp"
}

[[ $# == 1 ]] || fail "usage: prepare.sh CACHE_DIR"
check_host
rig=$(dirname "$(realpath "$0")")
mkdir -p "$1"
cache=$(realpath "$1")
[[ ${TMPDIR:-} != *[[:space:]]* ]] || unset TMPDIR
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Parallel tests may share the cache.
exec 9>"$cache/lock"
flock 9
refresh base "$rig/prepare.sh"
refresh module "$rig/prepare.sh" "$cache/vmlinuz" "$rig"/emulated_imc/*
