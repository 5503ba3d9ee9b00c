# The directory and its Postgres. Put the settings in .env beside this file (docs/deploying.md).
#   docker compose up -d --build                  on 127.0.0.1:3100
#   docker compose --profile tls up -d --build    also at https://$BEAM_DOMAIN
name: beam

# Docker keeps a log without limit unless it is given one.
x-logging: &rotated
  driver: json-file
  options:
    max-size: 20m
    max-file: "5"

# No service sets `nofile`: a value above the host's hard limit stops a container from starting.
# The directory, Caddy and NATS raise their own soft limit as far as the engine allows.
services:
  directory:
    image: beam-directory:server
    # No registry has it. With `build`, every `run` would rebuild it and print into a backup.
    pull_policy: never
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: server
    # Any other BEAM_… setting in this file reaches the directory too.
    env_file: .env
    environment:
      DATABASE_URL: postgres://beam:${POSTGRES_PASSWORD:?set it in .env}@postgres/beam
      BEAM_ADMIN_TOKEN: ${BEAM_ADMIN_TOKEN:?set it in .env}
      # Whatever uses the published port comes from the network's gateway, which is therefore trusted
      # only where there is a Caddy. One on the network itself, as earlier files ran it, is at .200.
      BEAM_TRUSTED_PROXIES: ${BEAM_DOMAIN:+172.30.31.1,}${BEAM_TRUSTED_PROXIES:-172.30.31.200}
    ports:
      # Keep it on loopback: whoever comes from the gateway may say which client it speaks for.
      - 127.0.0.1:3100:3100
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # Longer than BEAM_SHUTDOWN_GRACE, so that the intents in flight can finish.
    stop_grace_period: 30s
    logging: *rotated
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    # The same major version as POSTGRES_VERSION in the Dockerfile.
    image: postgres:17
    environment:
      POSTGRES_USER: beam
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      # Bytewise sorting, so that the C library of a newer image cannot invalidate an index.
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --lc-ctype=C.UTF-8 --data-checksums
    # Failed statements and the details of errors can quote keys and payloads.
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image sets up, a passing server answers on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=beam]
      interval: 5s
      start_period: 60s
    restart: unless-stopped
    # Time for the last checkpoint. Without the setting, podman kills a service at once.
    stop_grace_period: 1m
    logging: *rotated
    shm_size: 256mb

  caddy:
    profiles: [tls]
    image: caddy:2
    # It takes the ports 80 and 443 itself, and so sees each client's address. Through published
    # ports, all IPv6 clients would come from the gateway. IPv6 on the network would mend that too,
    # but fails on a host without it, and can cost a host the IPv6 route that its router announces.
    network_mode: host
    environment:
      BEAM_DOMAIN: ${BEAM_DOMAIN:-localhost}
      BEAM_NODES: 127.0.0.1:3100
      # By default it is on localhost:2019, where every account of the host could use it.
      CADDY_ADMIN: unix//run/caddy-admin.sock
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 10s
    restart: unless-stopped
    stop_grace_period: 10s
    logging: *rotated

networks:
  default:
    ipam:
      config:
        # Fixed, so that the gateway is known. Docker hands out only the lower half.
        - subnet: 172.30.31.0/24
          ip_range: 172.30.31.0/25

volumes:
  postgres:
  caddy:
