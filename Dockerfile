# One recipe for the Home Assistant app and the plain container, on linux/arm64 and linux/amd64.
# It is in the root because the Supervisor takes an app's folder as its whole build context.
# Debian, since onnxruntime has no wheel for Alpine.
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv --without-pip /opt/edgerec \
    && pip --python /opt/edgerec/bin/python install --no-cache-dir --only-binary :all: /source

FROM python:3.13-slim AS runtime
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin edgerec \
    && install -d -o edgerec -g edgerec -m 700 /var/lib/edgerec
COPY --from=build /opt/edgerec /opt/edgerec
ENV PATH=/opt/edgerec/bin:$PATH
ENTRYPOINT ["edgerec"]

# docker build --target plain -t edgerec .
FROM runtime AS plain
ENV EDGEREC_STATE_DIR=/var/lib/edgerec
USER 10001:10001
VOLUME /var/lib/edgerec
CMD ["serve"]

# The Supervisor builds the last stage. It starts as root to take over /data, and then becomes user 10001.
FROM runtime AS app
ENV EDGEREC_STATE_DIR=/data/state
CMD ["app"]
