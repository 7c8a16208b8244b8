# Errand, its Postgres, and Caddy for TLS, on one host. See docs/deploy.md.
name: errand

services:
  caddy:
    image: caddy:2.11
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN:?set it in deploy/.env to this host's public name, such as mcp.example.com}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [proxy]
    # Stops before Errand, and waits for the answers under way.
    stop_grace_period: 335s
    depends_on: [errand]

  errand:
    build: ..
    restart: unless-stopped
    environment:
      DATABASE_URL: postgres://errand:${POSTGRES_PASSWORD:?set it in deploy/.env to the output of `openssl rand -hex 32`}@postgres/errand
      ERRAND_MASTER_KEY: ${ERRAND_MASTER_KEY:?set it in deploy/.env to the output of `openssl rand -base64 32`}
      ERRAND_ADMIN_KEY: ${ERRAND_ADMIN_KEY:?set it in deploy/.env to the output of `openssl rand -hex 32`}
      ERRAND_PUBLIC_URL: https://${DOMAIN:?set it in deploy/.env to this host's public name, such as mcp.example.com}
      ERRAND_TRUSTED_PROXY: &proxy-network ${PROXY_NETWORK:-172.30.80.0/24}
      ERRAND_METRICS_LISTEN: 0.0.0.0:9464
    ports: ["127.0.0.1:9464:9464"]
    networks: [proxy, database]
    mem_limit: 2g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # 5 s of draining, the 300 s ceiling of a run, and 30 s to flush the audit log.
    stop_grace_period: 335s
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env to the output of `openssl rand -hex 32`}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    shm_size: 256m
    healthcheck:
      # Over TCP, because the server that initialises the database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, errand]
      interval: 2s
      retries: 30

networks:
  proxy:
    ipam:
      config:
        - subnet: *proxy-network
  database:
    internal: true

volumes:
  certificates:
  postgres:
