# shellcheck shell=bash
# Two nodes, NATS and Caddy.

always_compose_with -f compose.cluster.yaml

# As the manual has it, the two nodes take the place of a single one.
install_cluster() {
  install_plain
  echo BEAM_LOG=debug >>deploy/.env
  in_deploy follow Compose 2
  follow "Several nodes"
  trust_caddy
  [[ $(nodes | wc -l) == 2 ]] || fail "there are not two nodes."
}

across_nodes() {
  eventually is_ready http://127.0.0.1:3100
  eventually is_ready http://127.0.0.1:3101
  main_job http://127.0.0.1:3100 http://127.0.0.1:3101
}

# nodes_see_client ADDRESS
nodes_see_client() {
  step "The nodes are told a client's address"
  quietly outside curl --fail --cacert "$SSL_CERT_FILE" --interface "$1" "$BEAM_URL/stats"
  [[ $(compose logs directory directory-2) == *"$1"* ]] || fail "no node has logged $1."
}

# Docker 29 starts a container with a soft limit of 1,024, and podman with the hard one.
raise_their_own_limits() {
  local service pid
  step "The nodes, NATS and Caddy raise their limit on open files"
  for service in directory directory-2 nats caddy; do
    echo "  $service: {ulimits: {nofile: {soft: 1024, hard: $HARD_LIMIT}, nproc: 4096}}"
  done | cat <(echo services:) - >"$SCRATCH/limits.yaml"
  quietly compose -f "$SCRATCH/limits.yaml" up -d --wait
  for pid in $(nodes) "$(pgrep --exact nats-server)" "$(pgrep --exact caddy)"; do
    may_open_all_files "$pid"
  done
}

lose_one_node() {
  quietly compose kill directory
}

# As docs/operating.md has it. The release's Caddy stays.
upgrade_node_by_node() {
  check_out current
  quietly compose up -d --build --wait --no-deps directory
  eventually is_ready
  quietly compose up -d --build --wait --no-deps directory-2
  runs_what_is_checked_out
}

new_deployment install_cluster
across_nodes
nodes_see_client "${CLIENTS_IPV4[0]}"
raise_their_own_limits
keeps_mail_through lose_one_node

released_deployment install_cluster
keeps_mail_through upgrade_node_by_node
nodes_see_client "${CLIENTS_IPV4[0]}"
keeps_mail_through upgrade_all
nodes_see_client "${CLIENTS_IPV4[1]}"
across_nodes
