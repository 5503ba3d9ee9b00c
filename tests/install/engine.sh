# shellcheck shell=bash
# A podman of the test's own, behind Docker's clients. It shares no image, volume or setting with
# the machine's. Needs install.sh, and the repository's root as working folder.

ROOT=$PWD
WORK=$ROOT/target/install
# The hard limit on open files of the host that the parts run on. Small hosts have such a one.
export HARD_LIMIT=16384

export PATH=$WORK/tools/bin:$PATH:/usr/sbin
export CONTAINERS_CONF=$WORK/containers.conf CONTAINERS_STORAGE_CONF=$WORK/storage.conf
export CONTAINERS_REGISTRIES_CONF=$WORK/registries.conf
export DOCKER_CONFIG=$WORK/docker DOCKER_HOST=unix:///run/beam-test-install/api.sock
# Podman has no BuildKit. Of its two formats, only Docker's has a health check.
export DOCKER_BUILDKIT=0 COMPOSE_BAKE=false BUILDAH_FORMAT=docker
export COMPOSE_PROGRESS=plain

require_engine() {
  local package
  for package in podman runc iptables debootstrap openssl curl rsync; do
    require "$package" "$package" "$package" has "$package"
  done
  for package in netavark aardvark-dns; do
    require "$package" "$package" "$package" test -x "/usr/lib/podman/$package"
  done
  require dnsmasq dnsmasq-base dnsmasq has dnsmasq
  require iproute2 iproute2 iproute2 has ip
  mkdir -p "$DOCKER_CONFIG/cli-plugins"
  if [[ ! -d $WORK/tools ]]; then
    has micromamba || fail "micromamba is missing. It installs versions that Debian 12 lacks."
    say "Installing Docker's clients and Caddy from conda-forge into $WORK/tools"
    micromamba create --quiet --yes --prefix "$WORK/tools" --channel conda-forge \
      docker-cli=29.5.2 docker-compose=5.5.1 caddy=2.11.2 >&2
  fi
  ln -sf "$WORK/tools/bin/docker-compose" "$DOCKER_CONFIG/cli-plugins"
  echo {} >"$DOCKER_CONFIG/config.json"
  configure_engine
}

configure_engine() {
  cat >"$CONTAINERS_CONF" <<END
[containers]
log_driver = "k8s-file"
[network]
network_backend = "netavark"
network_config_dir = "$WORK/networks"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
tmp_dir = "/run/beam-test-install/libpod"
END
  cat >"$CONTAINERS_STORAGE_CONF" <<END
[storage]
driver = "overlay"
graphroot = "$WORK/storage"
runroot = "/run/beam-test-install/storage"
END
  cat >"$CONTAINERS_REGISTRIES_CONF" <<END
unqualified-search-registries = ["docker.io"]
[[registry]]
location = "docker.io"
blocked = true
END
}

start_engine() {
  empty_engine
  podman system service --time 0 "$DOCKER_HOST" 2>"$SCRATCH/engine.log" &
  time_health_checks &
  eventually docker version
}

# Podman leaves that to systemd, which is not there.
time_health_checks() {
  local container
  while sleep 2; do
    for container in $(podman ps --quiet --filter health=starting --filter health=unhealthy); do
      podman healthcheck run "$container" || true
    done
  done &>/dev/null
}

# Removes all but the images.
empty_engine() {
  # It complains, for each health check, that systemd is not there.
  podman rm --all --force --time 0 2>/dev/null
  podman volume rm --all --force
  podman network prune --force
} >/dev/null

show_containers() {
  local container
  podman ps --all
  for container in $(podman ps --all --format '{{.Names}}'); do
    say "-- The end of the log of $container"
    podman logs --tail 20 "$container"
  done
} >&2
