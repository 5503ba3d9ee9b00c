# shellcheck shell=bash
# One container, with its private Postgres.

stop() {
  quietly docker stop beam
  [[ $(docker inspect --format '{{.State.ExitCode}}' beam) == 0 ]] || fail "it did not stop cleanly."
}

# run_on VOLUME
# The manual's `docker run` for a directory that is kept.
run_on() {
  local run
  run=$(commands "One container" 2 | sed -n '/^docker run/,$p')
  quietly bash -euc "${run/beam-data:/$1:}"
}

restart() {
  stop
  quietly docker start beam
}

restore_into_new_volume() {
  docker exec beam beam-directory backup - >beam.backup
  stop
  quietly docker rm beam
  quietly docker volume rm beam-data
  quietly docker run --rm -i -v beam-data-2:/data beam-directory:standalone restore - <beam.backup
  run_on beam-data-2
}

build_image() {
  quietly bash -euc "$(commands "One container" 1 | grep '^docker build')"
}

upgrade() {
  check_out current
  build_image
  stop
  quietly docker rm beam
  run_on beam-data
  eventually is_ready
  runs_what_is_checked_out
}

is_healthy() {
  [[ $(docker inspect --format '{{.State.Health.Status}}' beam) == healthy ]]
}

step "A new container"
check_out current
follow "One container" 1
demo_used_the_directory
follow "One container" 2
eventually is_healthy
runs_what_is_checked_out
# Through Docker's client, podman loses the exit code of a container that it removes.
refused "no directory answers" podman run --rm beam-directory:standalone health
main_job
keeps_mail_through kill_containers
keeps_mail_through restart
keeps_mail_through restore_into_new_volume

step "A container of the release"
empty_engine
check_out released
build_image
run_on beam-data
eventually is_ready
runs_what_is_checked_out
keeps_mail_through upgrade
main_job
