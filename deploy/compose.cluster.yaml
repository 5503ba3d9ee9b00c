# Two nodes, NATS, and Caddy as the balancer, in place of compose.yaml and on the same volumes.
#   docker compose -f compose.cluster.yaml up -d --build    at https://$BEAM_DOMAIN
name: beam

x-node: &node
  extends:
    file: compose.yaml
    service: directory
  environment:
    NATS_URL: nats://beam:${NATS_PASSWORD:?set it in .env}@nats:4222
  depends_on:
    nats:
      condition: service_healthy

services:
  # The first node keeps the name and the port that a single one has.
  directory: *node

  directory-2:
    <<: *node
    # A tag of its own, or the two builds would race to write one.
    image: beam-directory:server-2
    ports: !override
      - 127.0.0.1:3101:3100

  postgres:
    extends:
      file: compose.yaml
      service: postgres

  nats:
    image: nats:2-alpine
    command: [--config, /etc/nats/beam.conf]
    environment:
      # In quotes, or NATS would read a password that starts with a digit as a number.
      NATS_PASSWORD: '"${NATS_PASSWORD:?set it in .env}"'
    volumes:
      - ./nats.conf:/etc/nats/beam.conf:ro
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8222/healthz"]
      interval: 5s
    restart: unless-stopped
    logging:
      driver: json-file
      options:
        max-size: 20m
        max-file: "5"

  caddy:
    extends:
      file: compose.yaml
      service: caddy
    profiles: !reset []
    environment:
      BEAM_NODES: 127.0.0.1:3100 127.0.0.1:3101

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.31.0/24
          ip_range: 172.30.31.0/25

volumes:
  postgres:
  caddy:
