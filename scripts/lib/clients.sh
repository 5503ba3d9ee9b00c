# shellcheck shell=bash
# The published Beam clients. Needs install.sh, and the repository's root as working folder.

# Exports BEAM_TEST_PYTHON and BEAM_TEST_NODE_MODULES, installing whichever is not given.
require_published_clients() {
  if [[ -z ${BEAM_TEST_PYTHON:-} ]]; then
    install_python_packages tests/clients
    export BEAM_TEST_PYTHON=$PWD/tests/clients/.venv/bin/python
  fi
  if [[ -z ${BEAM_TEST_NODE_MODULES:-} ]]; then
    install_node_packages tests/clients
    export BEAM_TEST_NODE_MODULES=$PWD/tests/clients/node_modules
  fi
}
