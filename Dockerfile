# lemmabot with official Dafny releases, each with its own Z3. See docs/deploying.md.

# Dafny publishes no release for Linux on Arm, so this image is for x86-64. Arm hosts emulate it.
FROM --platform=linux/amd64 python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE app.yml ./
COPY bot bot
COPY templates templates
COPY examples examples
# As constraints, the lock file pins every version without adding the development tools.
RUN python -m venv /opt/lemmabot \
    && /opt/lemmabot/bin/pip install --no-cache-dir --constraint requirements.lock ".[bedrock,vertex]"
# One for each release that a repository pins. The newest serves those that pin none.
ARG DAFNY_VERSIONS=4.11.0
RUN for version in $DAFNY_VERSIONS; do \
        LEMMABOT_DAFNY_DIR=/opt/dafny /opt/lemmabot/bin/lemmabot install-dafny "$version" || exit 1; \
    done

FROM --platform=linux/amd64 python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git libstdc++6 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --no-create-home lemmabot \
    && install --directory --owner lemmabot --mode 700 /data
COPY --from=build /opt/dafny /opt/dafny
COPY --from=build /opt/lemmabot /opt/lemmabot
ENV PATH=/opt/lemmabot/bin:$PATH \
    LEMMABOT_DAFNY_DIR=/opt/dafny \
    LEMMABOT_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s --timeout=15s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
# tini reaps the solvers that outlive a killed Dafny by a moment.
ENTRYPOINT ["tini", "--", "lemmabot"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
