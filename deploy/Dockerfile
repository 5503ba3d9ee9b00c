# From the repository's root:
#   docker build -f deploy/Dockerfile --target standalone -t beam-directory:standalone .
#   docker build -f deploy/Dockerfile --target server -t beam-directory:server .

# Both must be the same Debian release, since the binary links to its C library.
ARG BUILD_IMAGE=rust:1.95-slim-trixie
ARG RUNTIME_IMAGE=debian:trixie-slim
# Spelled out, so that a newer base image fails to build rather than strand the data.
ARG POSTGRES_VERSION=17


FROM ${BUILD_IMAGE} AS build
ARG CARGO_PROFILE=release
ENV CARGO_HOME=/var/cache/cargo CARGO_INCREMENTAL=0
WORKDIR /src
COPY . .
# The mounts outlive the build, so the next one reuses the dependencies. Cargo goes by dates, and
# without `touch` would take sources from an archive older than its last build for unchanged.
RUN --mount=type=cache,id=beam-cargo,target=/var/cache/cargo,sharing=locked \
    --mount=type=cache,id=beam-target,target=/var/cache/target,sharing=locked \
    find . -type f -exec touch {} + \
 && cargo install --locked --path . --profile "$CARGO_PROFILE" \
      --target-dir /var/cache/target --root /out \
 && strip /out/bin/beam-directory


FROM ${RUNTIME_IMAGE} AS runtime
ARG POSTGRES_VERSION
# The Postgres client is for `backup` and `restore`, the certificates for webhooks.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      ca-certificates "postgresql-client-$POSTGRES_VERSION" \
 && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 beam \
 && useradd --uid 10001 --gid beam --home-dir /nonexistent --shell /usr/sbin/nologin beam
ENV BEAM_LISTEN=0.0.0.0:3100
EXPOSE 3100
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["beam-directory", "health"]


# For a Postgres elsewhere, named by DATABASE_URL.
FROM runtime AS server
COPY --from=build /out/bin/beam-directory /usr/local/bin/
USER 10001:10001
ENTRYPOINT ["beam-directory"]
CMD ["serve"]


# With a private Postgres, whose data is in /data.
FROM runtime AS standalone
ARG POSTGRES_VERSION
# Debian would create a cluster and a TLS key, and every copy of the image would share them.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
 && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/none.conf \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      "postgresql-$POSTGRES_VERSION" tini \
 && rm -rf /var/lib/apt/lists/* /etc/ssl/private/* \
 && install -d -o beam -g beam -m 0700 /data
COPY --from=build /out/bin/beam-directory /usr/local/bin/
ENV BEAM_DATA_DIR=/data
VOLUME /data
USER 10001:10001
# Tini collects the processes that a crash of Postgres leaves to PID 1.
ENTRYPOINT ["tini", "-s", "--", "beam-directory"]
CMD ["serve"]
