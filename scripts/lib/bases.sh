# shellcheck shell=bash
# Stand-ins for the Dockerfile's base images, made without pulling any. Needs install.sh.

DEBIAN_RELEASE=trixie
RUNTIME_BASE=localhost/beam-base-runtime:$DEBIAN_RELEASE
BUILD_BASE=localhost/beam-base-build:$DEBIAN_RELEASE

has_image() {
  buildah inspect --type image "$1" &>/dev/null
}

# make_runtime_base SCRATCH_FOLDER
make_runtime_base() {
  has_image "$RUNTIME_BASE" && return
  say "== Making $RUNTIME_BASE with debootstrap"
  local root=$1/debian container
  debootstrap --variant=minbase "$DEBIAN_RELEASE" "$root" >/dev/null
  # As in Debian's own images: packages start no service, and leave no archive behind.
  printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
  chmod +x "$root/usr/sbin/policy-rc.d"
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/no-sync"
  echo 'DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };' \
    >"$root/etc/apt/apt.conf.d/no-archives"
  rm -rf "$root"/var/cache/apt/archives/*.deb "${root:?}"/dev/*

  container=$(buildah from scratch)
  cp -a "$root/." "$(buildah mount "$container")"
  buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  buildah commit --quiet --rm "$container" "$RUNTIME_BASE" >/dev/null
}

# The runtime base with a C compiler, this machine's Rust, and the certificates that it trusts.
make_build_base() {
  has_image "$BUILD_BASE" && return
  say "== Making $BUILD_BASE from the installed toolchain"
  local container root toolchain
  container=$(buildah from --pull-never "$RUNTIME_BASE")
  buildah run --env DEBIAN_FRONTEND=noninteractive "$container" -- sh -c \
    'apt-get update -qq && apt-get install -qq --yes --no-install-recommends gcc libc6-dev' >/dev/null
  root=$(buildah mount "$container")
  toolchain=$(rustc --print sysroot)
  cp -a "$toolchain"/bin/{cargo,rustc} "$root/usr/local/bin/"
  cp -a "$toolchain/lib/." "$root/usr/local/lib/"
  install -D -m 0644 {,"$root"}/etc/ssl/certs/ca-certificates.crt
  buildah commit --quiet --rm "$container" "$BUILD_BASE" >/dev/null
}
