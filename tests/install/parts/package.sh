# shellcheck shell=bash
# The Debian package, under systemd.

source "$ROOT/tests/install/machine.sh"

SETTINGS=/etc/beam-directory/environment

kill_service() {
  local node
  node=$(nodes)
  on_machine systemctl kill --signal KILL beam-directory
  eventually test ! -e "/proc/$node"
}

reboot_machine() {
  quietly podman stop --time 60 machine
  quietly podman start machine
  eventually has_booted
}

# As docs/operating.md has it.
restore_into_new_folder() {
  quietly on_machine bash -euc '
    beam-directoryctl backup /var/backups/beam-directory/beam.backup
    systemctl stop beam-directory
    mv /var/lib/beam-directory/postgres /var/lib/beam-directory/postgres.old
    cat /var/backups/beam-directory/beam.backup | beam-directoryctl restore -
    systemctl start beam-directory'
}

upgrade() {
  local settings
  settings=$(on_machine cat "$SETTINGS")
  check_out current
  quietly on_machine apt-get install /packages/current.deb
  eventually is_ready
  runs_what_is_checked_out
  [[ $(on_machine cat "$SETTINGS") == "$settings" ]] || fail "the upgrade changed the settings."
}

# After a new release of Debian, nothing depends on the old Postgres. Debian keeps a version that has
# a cluster of its own, but the operator has dropped that unused one.
outdate_postgres() {
  local name
  for name in postgresql postgresql-client; do
    mkdir -p "$SCRATCH/$name/DEBIAN"
    printf '%s\n' "Package: $name" "Version: 99" "Architecture: all" "Description: a later one" \
      "Maintainer: Installation test <root@localhost>" >"$SCRATCH/$name/DEBIAN/control"
    quietly dpkg-deb --build "$SCRATCH/$name" "$SCRATCH/packages/later-$name.deb"
  done
  quietly on_machine bash -euc 'pg_dropcluster --stop 17 main; apt-get install /packages/later-*.deb'
}

# Without what merely suggests it, as where apt is set up to keep a machine small.
AUTOREMOVE=(apt-get autoremove -o APT::AutoRemove::SuggestsImportant=false)

autoremove() {
  quietly on_machine "${AUTOREMOVE[@]}"
  on_machine systemctl restart beam-directory
}

make_package released
make_package current

step "A new installation"
boot
install_package
runs_what_is_checked_out
may_open_all_files "$(nodes)"
[[ $(on_machine stat -c %a "$SETTINGS") == 600 ]] || fail "other accounts can read the settings."
[[ $(findmnt --task "$(nodes)" --noheadings --output VFS-OPTIONS --target /usr) == ro,* ]] ||
  fail "the unit's sandbox is not in force."
main_job
keeps_mail_through kill_service
keeps_mail_through reboot_machine
keeps_mail_through restore_into_new_folder

step "An installation of the release"
empty_engine
check_out released
boot
quietly on_machine apt-get install /packages/released.deb
eventually is_ready
runs_what_is_checked_out
outdate_postgres
[[ $(on_machine "${AUTOREMOVE[@]}" --simulate) == *"Remv postgresql-17 "* ]] ||
  fail "apt would keep Postgres even for the release, so the next steps would prove nothing."
keeps_mail_through upgrade
keeps_mail_through autoremove
quietly on_machine beam-directoryctl backup /var/backups/beam-directory/beam.backup
main_job

step "A purge removes the token and keeps the data"
quietly on_machine apt-get purge beam-directory
refused "connect" is_ready
on_machine test ! -e "$SETTINGS" -a -d /var/lib/beam-directory/postgres/data || fail "it did not."
