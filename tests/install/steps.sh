# shellcheck shell=bash
# What the parts share. They run in the operator's checkout, and reach the directory at BEAM_URL.

CLIENTS=$ROOT/tests/install/clients
export BEAM_URL=http://127.0.0.1:3100 PYTHONPATH=$ROOT/sdk/python/src

step() {
  say "== $*"
}

# eventually COMMAND...
eventually() {
  local output deadline=$((SECONDS + 120))
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || fail "after two minutes, this still fails: $*"$'\n'"$output"
    sleep 0.5
  done
}

# refused PATTERN COMMAND...
# The command must fail, and for the reason that the pattern matches.
refused() {
  local output
  ! output=$("${@:2}" 2>&1) || fail "this should have been refused: ${*:2}"
  grep -qiE "$1" <<<"$output" || fail "${*:2} failed without saying $1: $output"
}

# commands HEADING [NUMBER]
# Prints a block of shell commands from that section of the checked-out manual.
commands() {
  awk -v heading="$1" -v wanted="${2:-1}" '
    /^```/ { fenced = !fenced; printing = here && $0 == "```sh" && ++seen == wanted; next }
    !fenced && /^#+ / { sub(/^#+ /, ""); here = $0 == heading }
    printing { print; found = 1 }
    END { exit !found }
  ' "$CHECKOUT/docs/deploying.md" || fail "the manual has no block ${2:-1} under $1."
}

# follow HEADING [NUMBER]
# Runs that block in one go, as when it is pasted, with this host's name for the example's.
follow() {
  local block
  block=$(commands "$@")
  quietly timeout 600 env -u BEAM_URL bash -euc "${block//beam.example.com/$DOMAIN}"
}

# Prints a command's output only if it fails.
quietly() {
  "$@" &>"$SCRATCH/output" || fail "this failed: $*"$'\n'"$(tail -n 40 "$SCRATCH/output")"
}

# After `follow`. Where none answers, `demo` starts a directory of its own and succeeds.
demo_used_the_directory() {
  grep -q "^Using the directory at" "$SCRATCH/output" || fail "demo did not use the directory."
}

# client PROGRAM ARGUMENTS...
# Runs one of clients/, in the folder where its agents keep their keys.
client() (
  cd "$SCRATCH/agents" || exit
  case $1 in
    *.py) timeout 300 "$BEAM_TEST_PYTHON" "$CLIENTS/$1" "${@:2}" ;;
    *) timeout 300 node "$CLIENTS/$1" "${@:2}" ;;
  esac
)

is_ready() {
  curl --silent --show-error --fail --max-time 5 ${SSL_CERT_FILE:+--cacert "$SSL_CERT_FILE"} \
    "${1:-$BEAM_URL}/ready"
}

main_job() {
  step "The main job at ${*:-$BEAM_URL}"
  eventually is_ready
  client main_job.py "$@"
}

# keeps_mail_through COMMAND...
keeps_mail_through() {
  step "Mail is kept through: $*"
  eventually is_ready
  client mail.py leave
  "$@"
  eventually is_ready
  client mail.py collect
}

# The process IDs of the nodes.
nodes() {
  pgrep --full '^[^ ]*beam-directory serve' || fail "no node is running."
}

# Every node must be the checked-out version, and not root.
runs_what_is_checked_out() {
  local pids pid
  pids=$(nodes)
  for pid in $pids; do
    cmp -s "/proc/$pid/exe" "$WORK/bin/$CHECKED_OUT" || fail "a node is not the $CHECKED_OUT one."
    [[ $(stat -c %u "/proc/$pid") != 0 ]] || fail "a node runs as root."
  done
}

# may_open_all_files PID
may_open_all_files() {
  local soft
  soft=$(awk '/^Max open files/ { print $4 }' "/proc/$1/limits")
  # Go stops one short of the hard limit.
  ((soft >= HARD_LIMIT - 1)) || fail "$(<"/proc/$1/comm") may open only $soft files."
}

# Sends SIGKILL to every container, behind the engine's back, and waits until it has restarted them.
kill_containers() {
  local containers container pids
  mapfile -t containers < <(docker ps --quiet)
  mapfile -t pids < <(docker inspect --format '{{.State.Pid}}' "${containers[@]}")
  kill -KILL "${pids[@]}"
  for container in "${!containers[@]}"; do
    eventually has_restarted "${containers[container]}" "${pids[container]}"
  done
}

has_restarted() {
  local state
  state=$(docker inspect --format '{{.State.Running}} {{.State.Pid}}' "$1")
  [[ $state == true* && $state != *" $2" ]]
}
