# A TLS proxy, two replicas and their database. Copy env.example to .env and fill it in.
name: davenport

x-replica: &replica
  build:
    context: ..
    dockerfile: docker/Dockerfile
  env_file: .env
  environment:
    DAVENPORT_PUBLIC_URL: https://${DOMAIN:?Set DOMAIN in .env}
    DAVENPORT_DATABASE_URL: postgresql://davenport@database/davenport
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    # No port is published, so only the proxy can say where a request came from.
    FORWARDED_ALLOW_IPS: "*"
  depends_on:
    database:
      condition: service_healthy
  networks: [front, back]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # A running call gets up to 45 s to end.
  stop_grace_period: 60s
  restart: unless-stopped

services:
  proxy:
    image: caddy:2.11
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [front]
    restart: unless-stopped

  replica-a:
    <<: *replica
    volumes: ["mirrors-a:/data"]

  replica-b:
    <<: *replica
    volumes: ["mirrors-b:/data"]

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: davenport
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["state:/var/lib/postgresql/data"]
    networks: [back]
    healthcheck:
      # By TCP: while the image initializes, a passing server already answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, davenport]
      interval: 5s
      retries: 12
    restart: unless-stopped

networks:
  front:
  back:
    internal: true

volumes:
  certificates:
  mirrors-a:
  mirrors-b:
  state:
