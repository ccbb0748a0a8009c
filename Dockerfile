# lemmabot with Dafny 4.11 and the Z3 that it is tuned for. See docs/deploying.md.

FROM mcr.microsoft.com/dotnet/sdk:8.0-bookworm-slim AS dafny
RUN dotnet tool install --tool-path /opt/dafny dafny --version 4.11.0

FROM mcr.microsoft.com/dotnet/runtime:8.0-bookworm-slim AS dotnet

FROM python:3.11-slim-bookworm AS build
# Dafny's package has no solver. This wheel, from Z3's makers, has the program.
RUN python -m venv /tmp/z3 \
    && /tmp/z3/bin/pip install --no-cache-dir --only-binary :all: z3-solver==4.12.1.0
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE app.yml ./
COPY bot bot
COPY templates templates
COPY examples examples
# As constraints, the lock file pins every version without adding the development tools.
RUN python -m venv /opt/lemmabot \
    && /opt/lemmabot/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git libstdc++6 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --no-create-home lemmabot \
    && install --directory --owner lemmabot --mode 700 /data
COPY --from=dotnet /usr/share/dotnet /usr/share/dotnet
COPY --from=dafny /opt/dafny /opt/dafny
COPY --from=build /tmp/z3/bin/z3 /usr/local/bin/z3
COPY --from=build /opt/lemmabot /opt/lemmabot
ENV PATH=/opt/lemmabot/bin:/opt/dafny:$PATH \
    DOTNET_ROOT=/usr/share/dotnet \
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 \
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
