# shellcheck shell=bash
# Compose with Caddy, whose certificate is from its own authority.

always_compose_with --profile tls

clients_are_told_apart() {
  step "Each client has an allowance of its own, over IPv4 and IPv6"
  outside "$BEAM_TEST_PYTHON" "$CLIENTS/allowance.py" "$HOST_IPV4" "${CLIENTS_IPV4[@]}"
  outside "$BEAM_TEST_PYTHON" "$CLIENTS/allowance.py" "$HOST_IPV6" "${CLIENTS_IPV6[@]}"
}

new_deployment install_tls
clients_are_told_apart

step "Caddy listens on the host at the ports 80 and 443 alone"
ports=$(ss --no-header --listening --tcp --numeric --processes |
  awk '/"caddy"/ { sub(/.*:/, "", $4); print $4 }' | sort -nu | xargs)
[[ $ports == "80 443" ]] || fail "it listens at: $ports"

released_deployment install_tls
keeps_mail_through upgrade_all
main_job
clients_are_told_apart

step "A host without IPv6"
quietly compose down
sysctl --quiet net.ipv6.conf.{all,default}.disable_ipv6=1
quietly compose up -d --wait
main_job
