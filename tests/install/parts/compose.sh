# shellcheck shell=bash
# The directory and its Postgres under Compose.

# As docs/operating.md has it.
restore_into_new_database() {
  back_up
  quietly compose stop directory
  quietly compose exec postgres psql -U beam postgres \
    -c 'ALTER DATABASE beam RENAME TO old_beam' -c 'CREATE DATABASE beam'
  quietly compose run --rm -T directory restore - <deploy/beam.backup
  quietly compose start directory
}

# The backup of an outside Postgres goes into a private one.
move_into_one_container() {
  back_up
  quietly compose down --volumes
  quietly docker run --rm -i -v beam-data:/data localhost/standalone:current restore - \
    <deploy/beam.backup
  quietly docker run -d -v beam-data:/data -p 127.0.0.1:3100:3100 localhost/standalone:current
}

new_deployment install_plain
keeps_mail_through restore_into_new_database

released_deployment install_plain
keeps_mail_through upgrade_all
main_job
keeps_mail_through move_into_one_container
