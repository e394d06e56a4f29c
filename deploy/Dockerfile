# For linux/arm64 and linux/amd64. From the repository's root: docker build -f deploy/Dockerfile -t edgerec .
# Debian, since onnxruntime has no wheel for Alpine.
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv --without-pip /opt/edgerec \
    && pip --python /opt/edgerec/bin/python install --no-cache-dir --only-binary :all: /source

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin edgerec \
    && install -d -o edgerec -g edgerec -m 700 /var/lib/edgerec
COPY --from=build /opt/edgerec /opt/edgerec
ENV PATH=/opt/edgerec/bin:$PATH EDGEREC_STATE_DIR=/var/lib/edgerec
USER 10001:10001
VOLUME /var/lib/edgerec
ENTRYPOINT ["edgerec"]
CMD ["serve"]
