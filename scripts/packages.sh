# shellcheck shell=bash
# The Debian packages that each job needs, and how they get installed. Sourced by run, test and CI.
# shellcheck disable=SC2034

build_packages=(g++ cmake ninja-build libcli11-dev libfmt-dev nlohmann-json3-dev libpfm4-dev pkgconf
  libncurses-dev libevent-dev libdw-dev libiberty-dev libzydis-dev libcapstone-dev libutfcpp-dev libboost-dev
  libjs-chart.js make dpkg-dev file)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev linux-perf bsdutils python3 dwz libc6-dbg
  tmux curl zsh groff-base valgrind cmark-gfm git)
slow_test_packages=(libbenchmark-dev clang lld libjemalloc2 libtcmalloc-minimal4 chromium)
rig_packages=(qemu-system-x86 qemu-system-arm cpio binutils device-tree-compiler
  g++-arm-linux-gnueabihf g++-aarch64-linux-gnu)
lint_packages=(clang-format clang-tidy-22 shellcheck git python3 libbenchmark-dev)
fuzz_packages=(clang-22 libclang-rt-22-dev)
benchmark_packages=(procps likwid hyperfine jq time linux-perf libbenchmark-dev clang valgrind xz-utils zstd
  bzip2 sqlite3 redis-server redis-tools perl git python3 binutils)

# `where` is tested on their programs. Bookworm's plain rustc is too old for ours.
install_new_compilers() {
  install_missing clang-22 && { command -v rustc >/dev/null || install_missing rustc-web; }
}

# NVIDIA's Python binding and Python's linters, which Debian lacks. False without micromamba.
python_tools=build/python/bin
install_python_tools() {
  [[ ! -x $python_tools/ruff ]] || return 0
  command -v micromamba >/dev/null &&
    micromamba create -y -q -p "$PWD/build/python" -c conda-forge nvidia-ml-py ruff mypy >&2
}

# Playwright, ESLint and TypeScript, as package-lock.json lists them.
install_node_tools() {
  [[ ! node_modules/.package-lock.json -nt package-lock.json ]] || return 0
  { command -v npm >/dev/null || install_missing npm; } &&
    npm ci --ignore-scripts --no-audit --no-fund >&2
}

# Unpacked and not installed, since installing the package would start its server.
prometheus_tools=build/prometheus/usr/bin
unpack_prometheus() (
  ! command -v prometheus >/dev/null && [[ ! -x $prometheus_tools/prometheus ]] || return 0
  mkdir -p build/prometheus && cd build/prometheus &&
    apt-get download -qq prometheus >&2 &&
    for package in ./*.deb; do dpkg-deb --extract "$package" .; done
)

# Usage: install_missing PACKAGE...
install_missing() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "There is no apt here. If the build fails, install the equivalents of: $*" >&2
    return 0
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0

  if [[ $EUID != 0 ]]; then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing and there is no sudo. As root: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing: ${missing[*]}" >&2
  # A broken third-party source fails the update, but need not stop the install.
  "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}
