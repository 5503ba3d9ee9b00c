# shellcheck shell=bash
# Installs what is missing, with apt or Homebrew, and says so first.

say() {
  printf '%s\n' "$*" >&2
}

fail() {
  say "error: $*"
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

is_root() {
  [[ $EUID -eq 0 ]]
}

as_root() {
  if is_root; then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "sudo is missing. Run this as root, then try again: $*"
  fi
}

# Only the programs are wanted, and Debian would start a server now and at every boot.
apt_install() (
  local package=$1 policy=/usr/sbin/policy-rc.d is_new=true
  [[ $(dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null) != *" installed" ]] ||
    is_new=false
  if [[ ! -e $policy ]]; then
    trap 'as_root rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root install -m 0755 /dev/stdin "$policy"
  fi
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "$package"
  if $is_new && systemctl is-enabled --quiet "$package" &>/dev/null; then
    as_root systemctl disable --quiet "$package"
  fi
)

# require NAME APT_PACKAGE BREW_FORMULA CHECK...
# Installs the package unless the command CHECK succeeds.
require() {
  local name=$1 apt_package=$2 brew_formula=$3
  shift 3
  "$@" &>/dev/null && return

  if has apt-get; then
    say "$name is missing. Installing it: apt-get install $apt_package"
    # One broken source should not stop an install from the others.
    as_root apt-get update -qq >&2 || say "Some package lists could not be updated."
    apt_install "$apt_package" >&2
  elif has brew; then
    say "$name is missing. Installing it: brew install $brew_formula"
    brew install "$brew_formula" >&2
  else
    fail "$name is missing, and there is no apt-get or Homebrew to install it with."
  fi
  hash -r
  "$@" &>/dev/null || fail "$name is still missing: the packaged version may be too old."
}

require_rust() {
  has cargo || fail "Rust is missing. Install it from https://rustup.rs"
  require "A C compiler" build-essential gcc has cc
}

require_python() {
  require "Python 3 with venv" python3-venv python python3 -c 'import ensurepip'
}

require_node() {
  require "Node.js 20 or later" nodejs node node -e 'process.exit(+(parseInt(process.versions.node) < 20))'
  require npm npm node has npm
}

# Prints the path of Chromium, or else of Chrome. macOS keeps neither on the PATH.
chromium_path() {
  local name chrome="Google Chrome.app/Contents/MacOS/Google Chrome"
  for name in chromium {,"$HOME"}/Applications/{"$chrome",Chromium.app/Contents/MacOS/Chromium}; do
    command -v "$name" && return
  done
  return 1
}

# Exports BEAM_TEST_CHROMIUM. Homebrew has disabled its Chromium, which Gatekeeper refuses.
require_chromium() {
  if [[ -z ${BEAM_TEST_CHROMIUM:-} ]]; then
    require "Chromium or Chrome" chromium google-chrome chromium_path
    BEAM_TEST_CHROMIUM=$(chromium_path)
  fi
  has "$BEAM_TEST_CHROMIUM" || fail "BEAM_TEST_CHROMIUM is not a program: $BEAM_TEST_CHROMIUM"
  export BEAM_TEST_CHROMIUM
}

# Installs FOLDER/requirements.txt into FOLDER/.venv, unless that has been done.
install_python_packages() {
  local manifest=$1/requirements.txt venv=$1/.venv
  cmp -s "$manifest" "$venv/installed" && [[ -x $venv/bin/python ]] && return
  require_python
  say "Installing $manifest into $venv"
  python3 -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$manifest"
  cp "$manifest" "$venv/installed"
}

# Installs FOLDER/package-lock.json into FOLDER/node_modules, unless that has been done.
install_node_packages() {
  local manifest=$1/package-lock.json modules=$1/node_modules
  require_node
  cmp -s "$manifest" "$modules/.installed" && return
  say "Installing $manifest into $modules"
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
  cp "$manifest" "$modules/.installed"
}
