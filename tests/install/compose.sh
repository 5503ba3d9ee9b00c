# shellcheck shell=bash
# The story of a Compose deployment, whichever files it is from. Needs steps.sh.

compose_options=()

always_compose_with() {
  compose_options=("$@")
}

compose() {
  (cd "$CHECKOUT/deploy" && docker compose "${compose_options[@]}" "$@")
}

in_deploy() (
  cd "$CHECKOUT/deploy" || exit
  "$@"
)

install_plain() {
  follow Compose 1
  demo_used_the_directory
}

install_tls() {
  install_plain
  in_deploy follow Compose 2
  trust_caddy
}

trust_caddy() {
  export BEAM_URL=https://$DOMAIN SSL_CERT_FILE=$SCRATCH/authority.pem
  eventually save_authority
}

save_authority() {
  compose exec -T caddy cat /data/caddy/pki/authorities/local/root.crt >"$SSL_CERT_FILE"
}

start_again() {
  quietly compose stop
  [[ $(compose ps --all --format '{{.ExitCode}}' directory postgres | sort -u) == 0 ]] ||
    fail "the directory or Postgres did not stop cleanly."
  quietly compose down
  quietly compose up -d --wait
}

back_up() {
  compose exec -T directory beam-directory backup - >deploy/beam.backup
}

restore_into_new_volume() {
  back_up
  quietly compose down
  quietly docker volume rm beam_postgres
  in_deploy follow "Into a new volume"
  quietly compose up -d --wait
}

upgrade_all() {
  check_out current
  quietly compose up -d --build --wait
  runs_what_is_checked_out
}

# new_deployment INSTALL
new_deployment() {
  step "A new deployment"
  check_out current
  "$1"
  runs_what_is_checked_out
  main_job
  keeps_mail_through kill_containers
  keeps_mail_through start_again
  keeps_mail_through restore_into_new_volume
}

# released_deployment INSTALL
released_deployment() {
  step "A deployment of the release"
  quietly compose down --volumes
  check_out released
  "$1"
  runs_what_is_checked_out
}
