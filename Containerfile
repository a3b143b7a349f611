# See docs/container.md. The base is Debian 12, or an image that is built on it.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates make python3-venv
WORKDIR /source
COPY Makefile pyproject.toml README.md LICENSE ./
COPY daemon daemon
RUN /usr/bin/python3 -m venv /opt/scanfold \
    && /opt/scanfold/bin/pip install --no-cache-dir '.[notify]' \
    && make --silent --eval 'packages: ; @echo $(LANGUAGES)' packages > languages.txt
# Only the build needs pip and setuptools. PyMuPDF brings C headers, and a layout analysis with its
# models, which it loads only when asked. scanfold never asks.
RUN /opt/scanfold/bin/pip uninstall --yes networkx pymupdf-layout pymupdf4llm setuptools pip \
    && rm -rf /opt/scanfold/lib/python3*/site-packages/pymupdf/layout \
        /opt/scanfold/lib/python3*/site-packages/pymupdf/mupdf-devel

FROM ${BASE}
COPY --from=build /source/languages.txt /usr/share/scanfold/languages.txt
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates python3 tini tzdata $(cat /usr/share/scanfold/languages.txt) \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && mkdir /scans
COPY --from=build /opt/scanfold /opt/scanfold
COPY container/entrypoint.sh /usr/local/bin/scanfold
RUN chmod 755 /usr/local/bin/scanfold

# /scans is no VOLUME: without a mount, the start has to fail instead of filling a hidden folder.
ENV SCANFOLD_ROOT=/scans HOME=/tmp LANG=C.UTF-8
WORKDIR /

# There is no USER, since only root can become PUID and PGID. The entrypoint does that first.
ENTRYPOINT ["/usr/local/bin/scanfold"]
CMD ["run"]
HEALTHCHECK --interval=60s --timeout=30s --start-period=60s --retries=3 \
    CMD ["/usr/local/bin/scanfold", "status", "--check"]
