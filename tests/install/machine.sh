# shellcheck shell=bash
# A Debian machine with systemd, in a container on the host's network. Needs steps.sh.

# The unit's sandbox needs systemd to mount, and the mounts need a /proc that nothing covers.
boot() {
  quietly podman run --detach --name machine --network host --systemd always \
    --cap-add SYS_ADMIN --security-opt unmask=/proc/* \
    --volume "$SCRATCH/packages:/packages:ro" localhost/machine
  eventually has_booted
}

has_booted() {
  [[ $(on_machine systemctl is-system-running) =~ ^(running|degraded)$ ]]
}

on_machine() {
  podman exec --interactive --env DEBIAN_FRONTEND=noninteractive machine "$@"
}

# make_package released|current
make_package() {
  check_out "$1"
  DEBEMAIL='Installation test <root@localhost>' DPKG_DEB_COMPRESSOR_LEVEL=1 \
    quietly scripts/package-deb "$WORK/bin/$1"
  install -D -m 0644 target/debian/*.deb "$SCRATCH/packages/$1.deb"
}

# The manual's commands, with the package that has been made.
install_package() {
  local block
  block=$(commands "Debian package")
  quietly on_machine bash -euc "${block/\$(scripts\/package-deb)/packages/$CHECKED_OUT.deb}"
  demo_used_the_directory
}
