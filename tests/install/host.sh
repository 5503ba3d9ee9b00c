# shellcheck shell=bash
# Turns new namespaces into a host with a name, and a second machine that its clients can be on.

DOMAIN=beam.internal
HOST_IPV4=198.51.100.1
HOST_IPV6=2001:db8::1
# To the directory, these are different clients.
CLIENTS_IPV4=(198.51.100.2 198.51.100.3)
CLIENTS_IPV6=(2001:db8:1::2 2001:db8:2::2)

set_up_host() {
  # Podman must not take the machine's systemd, or what is left of an earlier run, for its own.
  mount -t tmpfs tmpfs /run
  mkdir /run/beam-test-install
  replace_file /etc/resolv.conf <<<"nameserver $HOST_IPV4"
  replace_file /etc/hosts <<<"127.0.0.1 localhost $HOSTNAME"$'\n'"$HOST_IPV4 $DOMAIN"
  ulimit -n "$HARD_LIMIT"
  # Each client is told what to trust by the part that runs it.
  unset SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY

  ip link set lo up
  ip netns add outside
  ip link add wan type veth peer name wan netns outside
  add_addresses "$HOST_IPV4" "$HOST_IPV6" | ip -batch -
  add_addresses "${CLIENTS_IPV4[@]}" "${CLIENTS_IPV6[@]}" | ip -netns outside -batch -
  # It answers for itself and asks nobody. `doctor` looks up example.com.
  dnsmasq --conf-file=/dev/null --no-resolv --bind-interfaces --listen-address "$HOST_IPV4" \
    --local=/#/ --txt-record example.com,present
}

replace_file() {
  local target
  target=$(realpath -m "$1")
  [[ -e $target ]] || install -D /dev/null "$target"
  cat >"/run/${1##*/}.own"
  mount --bind "/run/${1##*/}.own" "$target"
}

add_addresses() {
  local address
  for address; do
    if [[ $address == *:* ]]; then
      echo "address add $address/32 dev wan nodad"
    else
      echo "address add $address/24 dev wan"
    fi
  done
  echo "link set wan up"
}

outside() {
  nsenter --net=/run/netns/outside "$@"
}
