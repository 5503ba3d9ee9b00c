# shellcheck shell=bash
# Finds or installs Postgres, and runs a throw-away one for the tests. Needs install.sh.

# Prints the folder of a Postgres 14 or later, looking where the server does.
postgres_bin() {
  local folder version
  local folders=(
    "$(dirname "$(command -v postgres)")"
    /usr/lib/postgresql/*/bin
    /usr/pgsql-*/bin
    {/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin
  )
  [[ -z ${BEAM_POSTGRES_BIN:-} ]] || folders=("$BEAM_POSTGRES_BIN")

  for folder in "${folders[@]}"; do
    [[ $folder == /* && -x $folder/initdb ]] || continue
    version=$("$folder/postgres" --version)
    if [[ $version =~ \)\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 14)); then
      echo "$folder"
      return
    fi
  done
  return 1
}

require_postgres() {
  if [[ -n ${BEAM_POSTGRES_BIN:-} ]]; then
    postgres_bin >/dev/null ||
      fail "BEAM_POSTGRES_BIN is not the absolute path of a folder with Postgres 14 or later."
  else
    require "Postgres 14 or later" postgresql postgresql@17 postgres_bin
  fi
}

# Runs one of Postgres's programs on the test cluster. They refuse to run as root.
on_test_postgres() {
  local command=(env LC_ALL=C "$(postgres_bin)/$1" --pgdata "$test_postgres/data" "${@:2}")
  if is_root; then
    command=(runuser -u "$(unprivileged_account)" -- "${command[@]}")
  fi
  (cd / && "${command[@]}" >/dev/null)
}

unprivileged_account() {
  id -un postgres 2>/dev/null || echo nobody
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# Exports TEST_DATABASE_URL for a new Postgres, which is removed when the shell exits.
start_test_postgres() {
  local password port locale=C.UTF-8
  [[ $OSTYPE != darwin* ]] || locale=en_US.UTF-8
  password=$(python3 -c 'import secrets; print(secrets.token_hex())')

  # Not TMPDIR, which another account may be unable to reach.
  test_postgres=$(mktemp -d /tmp/beam-test-postgres.XXXXXX)
  trap remove_test_postgres EXIT
  echo "$password" >"$test_postgres/password"
  if is_root; then
    chown -R "$(unprivileged_account)" "$test_postgres"
  fi

  # A plain password: in a debug build, SCRAM's key stretching slows every connection.
  on_test_postgres initdb --username beam --auth password --pwfile "$test_postgres/password" \
    --encoding UTF8 --locale C --lc-ctype "$locale" --no-sync
  port=$(free_port)
  cat >>"$test_postgres/data/postgresql.conf" <<SETTINGS
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
max_connections = 500
fsync = off
SETTINGS
  on_test_postgres pg_ctl start --wait --log "$test_postgres/log" ||
    fail "the tests' Postgres did not start: $(cat "$test_postgres/log")"
  export TEST_DATABASE_URL="postgres://beam:$password@127.0.0.1:$port/postgres"
}

remove_test_postgres() {
  if [[ -f $test_postgres/data/postmaster.pid ]]; then
    on_test_postgres pg_ctl stop --wait --mode immediate || say "The tests' Postgres did not stop."
  fi
  rm -rf "$test_postgres"
}
