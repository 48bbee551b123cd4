# From the repository's root: docker build -f docker/Dockerfile -t davenport .
FROM python:3.14-slim-bookworm AS build
# Add `recall` for search by meaning.
ARG EXTRAS=hosted,mail,calendar,contacts,passwords,documents
RUN pip install --no-cache-dir uv==0.14.1
WORKDIR /source
COPY . .
# As constraints, the lock fixes every version and hash, and brings in only what the extras need.
RUN uv venv /opt/davenport \
    && uv pip install --python /opt/davenport --no-cache --no-config --no-sources \
        --compile-bytecode --constraints requirements.lock ".[${EXTRAS}]"

FROM python:3.14-slim-bookworm
RUN useradd --uid 10001 --no-create-home davenport && install -d -m 700 -o davenport /data
COPY --from=build /opt/davenport /opt/davenport
ENV PATH="/opt/davenport/bin:${PATH}" DAVENPORT_HOME=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
    "from http.client import HTTPConnection as H; h = H('127.0.0.1', 8000); h.request('GET', '/readyz'); assert h.getresponse().status == 200"]
ENTRYPOINT ["davenport"]
CMD ["serve", "--http", "--host", "0.0.0.0", "--port", "8000"]
