#!/bin/sh
# Installs the apistash command from @SERVER@, for the current user.
# Nothing runs until the last line, so a download that is cut off does nothing.
set -eu

server='@SERVER@'
account='@ACCOUNT@'
wheel='@WHEEL@'

fail() {
  echo "error: $1" >&2
  exit 1
}

# Sets $uv. If there is none, one is fetched for this run alone.
find_uv() {
  uv=$(command -v uv) && return
  echo "Fetching uv, which does the installing." >&2
  uv="$work/uv/bin/uv"
  if python3 -I -m venv "$work/uv" >/dev/null 2>&1; then
    "$work/uv/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: uv && return
  fi
  uv="$work/astral/uv"
  if curl -fsSL https://astral.sh/uv/install.sh -o "$work/get-uv.sh"; then
    UV_UNMANAGED_INSTALL="$work/astral" sh "$work/get-uv.sh" --quiet && return
  fi
  fail "uv could not be fetched. Install it (https://docs.astral.sh/uv/), and run this again."
}

# `uv tool install` checks no hashes, so it gets only the wheel and `uv pip` adds the dependencies.
# `--directory` keeps `uv pip` from reading the settings of whatever project we are in.
install_tool() {
  "$uv" tool install --quiet --force "$@" "$work/$wheel" &&
    "$uv" pip install --quiet --require-hashes --no-build "$@" --directory / \
      --python "$("$uv" tool dir --color never)/apistash" --requirements "$work/requirements.txt"
}

install_command() {
  # The wheel's name has the version, so it comes last and fails if the server was just upgraded.
  for file in requirements.txt "$wheel"; do
    curl -fsS "$server/install/$file" -o "$work/$file" ||
      fail "The command could not be downloaded from $server. Nothing was changed."
  done
  # The system's store is where IT puts a company's own certificate authority.
  export UV_SYSTEM_CERTS="${UV_SYSTEM_CERTS:-1}" UV_PYTHON="${UV_PYTHON:->=3.11,<3.15}"
  # This downloads everything and tries it, before a working copy is replaced.
  version=$(
    export UV_TOOL_DIR="$work/trial" UV_TOOL_BIN_DIR="$work/trial-bin"
    install_tool && "$work/trial/apistash/bin/python" -I -m apistash_cli --version
  ) || fail "The command's dependencies could not be installed. Nothing was changed."
  bin=$("$uv" tool dir --bin --color never)
  tool="$("$uv" tool dir --color never)/apistash"
  set_aside
  install_tool --compile-bytecode || fail "The command could not be installed. Run this again."
  is_replacing=''
  rm -rf "$tool-earlier"
  echo "Installed $version in $bin."
}

# An environment works only where it was made, so the new one cannot be made first and moved in.
set_aside() {
  [ -d "$tool" ] || return 0
  rm -rf "$tool-earlier"
  [ ! -e "$bin/apistash" ] || cp -P "$bin/apistash" "$work/program"
  is_replacing=1
  mv "$tool" "$tool-earlier"
}

put_back() {
  rm -rf "$tool" && mv "$tool-earlier" "$tool" || return
  [ -e "$bin/apistash" ] || [ ! -e "$work/program" ] || cp -P "$work/program" "$bin/apistash"
  echo "The earlier version was put back." >&2
}

clean_up() {
  trap '' HUP INT PIPE QUIT TERM
  set +e
  if [ -n "$is_replacing" ] && [ -d "$tool-earlier" ]; then put_back; fi
  rm -rf "$work"
}

has_terminal() {
  [ -t 1 ] && (: </dev/tty) 2>/dev/null
}

put_on_path() {
  found=$(command -v apistash) || found=''
  [ "$found" -ef "$bin/apistash" ] && return
  if [ -n "$found" ]; then
    echo "warning: $found comes first on your PATH. Remove it, or put $bin before it." >&2
  elif has_terminal && "$uv" tool update-shell --quiet; then
    echo "Added $bin to your PATH, for each new terminal."
  else
    echo "Add $bin to your PATH."
  fi
}

sign_in() {
  if ! has_terminal; then
    echo "To sign in, run: apistash login $server$account"
  elif [ -n "${SSH_CONNECTION:-}" ]; then
    "$bin/apistash" login --no-browser "$server$account" </dev/tty
  else
    "$bin/apistash" login "$server$account" </dev/tty
  fi
}

main() {
  work=$(mktemp -d)
  is_replacing=''
  trap clean_up EXIT
  trap 'exit 1' HUP INT PIPE QUIT TERM
  find_uv
  install_command
  put_on_path
  unset UV_PYTHON UV_SYSTEM_CERTS
  [ -z "$account" ] || sign_in
}

{ main; }
