# The directory and its Postgres. Put the settings in .env beside this file (docs/deploying.md).
#   docker compose up -d --build                  on 127.0.0.1:3100
#   docker compose --profile tls up -d --build    also at https://$BEAM_DOMAIN
name: beam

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
      # Caddy's address alone: through a published port, anyone comes from the network's gateway.
      BEAM_TRUSTED_PROXIES: ${BEAM_TRUSTED_PROXIES:-172.30.31.200}
    ports:
      - 127.0.0.1:3100:3100
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # Longer than BEAM_SHUTDOWN_GRACE, so that the intents in flight can finish.
    stop_grace_period: 30s
    ulimits:
      nofile: 262144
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
    shm_size: 256mb

  caddy:
    profiles: [tls]
    image: caddy:2
    environment:
      BEAM_DOMAIN: ${BEAM_DOMAIN:-localhost}
      BEAM_NODES: directory:3100
    ports:
      - 80:80
      - 443:443
    networks:
      default:
        ipv4_address: 172.30.31.200
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 10s
    restart: unless-stopped
    ulimits:
      nofile: 524288

networks:
  default:
    ipam:
      config:
        # Docker hands out only the lower half, so Caddy's address stays free.
        - subnet: 172.30.31.0/24
          ip_range: 172.30.31.0/25

volumes:
  postgres:
  caddy:
