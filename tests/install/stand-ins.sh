# shellcheck shell=bash
# Stand-ins for the images that deploy/ names, made under those names without pulling any.
# Needs engine.sh.

DEBIAN_IMAGE=docker.io/library/debian:trixie-slim
STAND_INS=$ROOT/tests/install/stand-ins

# build PODMAN_BUILD_ARGUMENTS...
# With this machine's network. It prints only if it fails.
build() {
  podman build --layers --pull-never --network host "$@" &>"$WORK/build.log" ||
    fail "a build failed: $(tail -n 40 "$WORK/build.log")"
}

make_stand_ins() {
  local image
  say "== Making the stand-ins"
  podman image exists "$DEBIAN_IMAGE" || make_debian
  for image in postgres:17 nats:2-alpine caddy:2; do
    build --target "${image%:*}" --tag "docker.io/library/$image" \
      --volume "$WORK/tools/bin:/tools:ro" "$STAND_INS"
  done
  build --target machine --tag localhost/machine "$STAND_INS"
}

make_debian() {
  local folder=$WORK/debian
  rm -rf "$folder"
  debootstrap --variant=minbase trixie "$folder" >/dev/null
  # As in Debian's own images: packages start no service, and leave no archive behind.
  printf '#!/bin/sh\nexit 101\n' >"$folder/usr/sbin/policy-rc.d"
  chmod +x "$folder/usr/sbin/policy-rc.d"
  echo force-unsafe-io >"$folder/etc/dpkg/dpkg.cfg.d/no-sync"
  echo 'DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };' \
    >"$folder/etc/apt/apt.conf.d/no-archives"
  rm -rf "$folder"/var/cache/apt/archives/*.deb "${folder:?}"/dev/*

  tar -C "$folder" -c . | podman import --quiet \
    --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
    - "$DEBIAN_IMAGE" >/dev/null
  rm -rf "$folder"
}

# make_builder TAG [BINARY]
# A stand-in for the Rust image: with this machine's toolchain, or with a Cargo that hands out BINARY.
make_builder() {
  local context=$WORK/builder
  rm -rf "$context"
  mkdir "$context"
  if [[ -n $2 ]]; then
    cp "$2" "$context/beam-directory"
    cp "$STAND_INS/prebuilt-cargo" "$context"
    build --file "$STAND_INS/Containerfile" --target prebuilt --tag "$1" "$context"
  else
    require_rust
    rustc --version --verbose >"$context/version"
    cp /etc/ssl/certs/ca-certificates.crt "$context"
    build --file "$STAND_INS/Containerfile" --target rust --tag "$1" \
      --volume "$(rustc --print sysroot):/toolchain:ro" "$context"
  fi
  rm -rf "$context"
}
