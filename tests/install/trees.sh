# shellcheck shell=bash
# Two copies of the repository, `released` and `current`, with their images and packages.
# Needs engine.sh.

RELEASED_COMMIT=b717843

copy_tree() {
  rm -rf "${WORK:?}/$1"
  mkdir "$WORK/$1"
  if [[ $1 == released ]]; then
    git archive "$RELEASED_COMMIT" | tar -x -C "$WORK/$1"
    # The release asks for more open files than this host has, and would not start. Beside any
    # limit, podman sets one on processes that is too high as well.
    sed -Ei "s/^( *)nofile: .*/\1nofile: $HARD_LIMIT\n\1nproc: 4096/" "$WORK/$1/deploy/compose.yaml"
  else
    git ls-files -z --cached --others --exclude-standard |
      rsync --archive --from0 --files-from - --ignore-missing-args . "$WORK/$1"
  fi
}

# Gives a tree's builder the name that its Dockerfile asks for.
choose_builder() {
  podman tag "localhost/builder:$1" \
    "docker.io/library/$(sed -n 's/^ARG BUILD_IMAGE=//p' "$WORK/$1/deploy/Dockerfile")"
}

# prepare_tree released|current [BINARY]
# Needs stand-ins.sh. The binary of the images ends up in $WORK/bin.
prepare_tree() {
  local target container
  say "== Building the $1 images ${2:+around $2}"
  copy_tree "$1"
  make_builder "localhost/builder:$1" "$2"
  choose_builder "$1"
  for target in server standalone; do
    build --file "$WORK/$1/deploy/Dockerfile" --target "$target" --tag "localhost/$target:$1" \
      "$WORK/$1"
  done
  mkdir -p "$WORK/bin"
  container=$(podman create --network none "localhost/server:$1")
  podman cp "$container:/usr/local/bin/beam-directory" "$WORK/bin/$1"
  podman rm "$container" &>/dev/null
}

# check_out released|current
# As `git checkout` would in the operator's folder: what they have added stays.
check_out() {
  rsync --archive --checksum --delete --exclude .env --exclude '*.backup' "$WORK/$1/" "$CHECKOUT"
  choose_builder "$1"
  export CHECKED_OUT=$1
}
