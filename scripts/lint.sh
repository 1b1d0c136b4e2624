#!/bin/bash
# Usage: scripts/lint.sh [CPP_FILE...]
# Checks formatting, shell scripts, Python and JavaScript, then runs clang-tidy on the given files or on all.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

ours() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

install_missing "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
ours '*.cpp' '*.hpp' '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
ours run test .ci/run '*.sh' | xargs -0 shellcheck --external-sources
scripts/check_layers.sh
install_python_tools || {
  echo "ruff and mypy are installed with micromamba, which is missing or failed." >&2
  exit 1
}
ours '*.py' | xargs -0 "$python_tools/ruff" check --no-cache --quiet
ours '*.py' | xargs -0 "$python_tools/mypy" --strict --cache-dir=/dev/null
install_node_tools
npm run --silent lint
if [[ $# -gt 0 ]]; then
  cmake --preset lint >/dev/null
  ours "$@" | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 -p build/lint --quiet
else
  cmake --preset lint -B build/lint-all -DCMAKE_UNITY_BUILD=ON >/dev/null
  ours '*.cpp' | xargs -0 scripts/lint_units.py build/lint-all |
    xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 -p build/lint-all/units --quiet
fi
