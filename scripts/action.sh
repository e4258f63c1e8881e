#!/bin/bash
# The steps of the GitHub Action in action.yml, which passes its inputs as INPUT_* variables.
# Usage: action.sh identify|install|run
set -euo pipefail

sources=$(cd "$(dirname "$0")/.." && pwd)
wheels=$RUNNER_TEMP/heddle-wheel
prefix=$RUNNER_TEMP/heddle

fail() {
  echo "heddle: $1" >&2
  exit 125
}

# A wheel serves the same sources on the same distribution.
identify() {
  cd "$sources"
  local hash
  hash=$(find CMakeLists.txt pyproject.toml calibrate cmake devices scripts src /etc/os-release -xtype f -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
  echo "key=heddle-wheel-${hash%% *}" >>"$GITHUB_OUTPUT"
}

# Under a prefix and not into the virtual environment, whose python would hide the job's in PATH.
install() {
  local extras wheel=${INPUT_WHEEL:-} pip=$RUNNER_TEMP/heddle-pip/bin/pip
  case $INPUT_EXTRAS in
  nvcc | libraries) extras="[$INPUT_EXTRAS]" ;;
  none) extras="" ;;
  *) fail "the input \`extras\` must be nvcc, libraries or none" ;;
  esac
  [[ -z $wheel || -f $wheel ]] || fail "the input \`wheel\` names no file"
  python3 -m venv "$RUNNER_TEMP/heddle-pip"
  if [[ -z $wheel ]]; then
    if ! compgen -G "$wheels/*.whl" >/dev/null; then
      "$sources/scripts/install-packages.sh" build
      "$pip" wheel --no-deps --wheel-dir "$wheels" "$sources"
    fi
    wheel=$(compgen -G "$wheels/*.whl")
  fi
  "$pip" install --quiet --no-warn-script-location --prefix "$prefix" "$(realpath -- "$wheel")$extras"
  echo "$prefix/bin" >>"$GITHUB_PATH"
  echo "prefix=$prefix" >>"$GITHUB_OUTPUT"
}

run() {
  local options=() line
  [[ $INPUT_MODE =~ ^(run|check|profile)$ ]] || fail "the input \`mode\` must be run, check or profile"
  while read -r line; do
    line=${line%$'\r'}
    if [[ $line =~ ^(--[a-z-]+)[[:space:]]+(.*)$ ]]; then line="${BASH_REMATCH[1]}=${BASH_REMATCH[2]}"; fi
    [[ -z $line || $line == --[a-z]* ]] || fail "each line of the input \`options\` must be one option, such as --device=t4"
    [[ -z $line ]] || options+=("$line")
  done <<<"${INPUT_OPTIONS:-}"
  exec heddle "$INPUT_MODE" "${options[@]}" -- bash --noprofile --norc -eo pipefail -c "$INPUT_RUN"
}

case ${1:-} in
identify | install | run) "$1" ;;
*) fail "usage: $0 identify|install|run" ;;
esac
