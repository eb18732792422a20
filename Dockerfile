# Any Debian 12 or 13 image will do. docs/server/deployment.md says how to run the result.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
COPY scripts scripts
RUN scripts/install-packages build package
COPY . .
RUN scripts/package

FROM ${BASE}
COPY --from=build /source/build-package/*.deb /tmp/
RUN useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin taxashift \
    && install -d -o taxashift -g taxashift -m 0700 /data \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        curl systemd-standalone-sysusers /tmp/taxashift_*.deb \
    && apt-get clean && rm -rf /tmp/taxashift_*.deb /var/lib/apt/lists/*

# Without TLS, the server still wants TAXASHIFT_ALLOW_PLAIN_HTTP before it listens on this address.
ENV TAXASHIFT_DATA=/data TAXASHIFT_HOST=0.0.0.0 TAXASHIFT_PORT=8080
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
# The certificate names the public host, not loopback.
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s CMD \
    curl -fsS --insecure --noproxy '*' "http${TAXASHIFT_TLS_CERT:+s}://127.0.0.1:$TAXASHIFT_PORT/api/v1/health"
ENTRYPOINT ["taxashift"]
CMD ["serve"]
