# Two nodes in one world, behind a load balancer. Run this here, and open http://localhost:9000:
#   NINEGRID_ADMIN_TOKEN=$(openssl rand -hex 16) docker compose up --build
# It runs the demo game. Set NINEGRID_JWT_SECRET to accept your own tokens too, and PUBLIC_HOST to the name by which clients reach this machine.
# To update it with nobody disconnected, replace one node at a time:
#   docker compose build && for node in node1 node2; do docker compose up --detach --no-deps --wait $node; done

x-node: &node
  build: ../..
  command: serve --demo
  restart: unless-stopped
  # Time to drain, transfer the players and save. Docker's default is 10 s, and then it kills.
  stop_grace_period: 2m
  ulimits: { nofile: 65536 }
  depends_on:
    nats: { condition: service_healthy }
    postgres: { condition: service_healthy }

x-settings: &settings
  NINEGRID_NATS: nats://nats:4222
  NINEGRID_DATA: postgres://ninegrid:${POSTGRES_PASSWORD:-ninegrid}@postgres/ninegrid
  NINEGRID_JWT_SECRET: ${NINEGRID_JWT_SECRET:-}
  NINEGRID_LOGIN: device
  NINEGRID_ALLOW_GUESTS: "true"
  NINEGRID_UDP_PUBLIC_HOST: ${PUBLIC_HOST:-127.0.0.1}
  NINEGRID_PROXY_PROTOCOL: "true"
  # The balancer alone. Clients that come straight to a node may have the address of Docker's gateway, in the same subnet.
  NINEGRID_TRUSTED_PROXIES: 172.29.9.2
  NINEGRID_ADMIN_HOST: 0.0.0.0
  NINEGRID_ADMIN_TOKEN: ${NINEGRID_ADMIN_TOKEN:?set it to a long random text}
  NINEGRID_DRAIN_MS: 3000

services:
  # UDP and transfers go past the load balancer, so each node has public ports of its own: 910x for native clients, 920x for browsers.
  node1:
    <<: *node
    environment:
      <<: *settings
      NINEGRID_PUBLIC_URL: ws://${PUBLIC_HOST:-127.0.0.1}:9201,tcp://${PUBLIC_HOST:-127.0.0.1}:9101
      NINEGRID_UDP_PUBLIC_PORT: 9101
    ports: ["9201:9000", "9101:9002", "9101:9002/udp", "127.0.0.1:9003:9003"]
  node2:
    <<: *node
    environment:
      <<: *settings
      NINEGRID_PUBLIC_URL: ws://${PUBLIC_HOST:-127.0.0.1}:9202,tcp://${PUBLIC_HOST:-127.0.0.1}:9102
      NINEGRID_UDP_PUBLIC_PORT: 9102
    ports: ["9202:9000", "9102:9002", "9102:9002/udp", "127.0.0.1:9004:9003"]

  balancer:
    image: haproxy:3.0
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["8999:8999", "9000:9000", "9002:9002"]
    networks: { default: { ipv4_address: 172.29.9.2 } }
    depends_on: [node1, node2]
    # HAProxy does not start without two descriptors for each of its maxconn.
    ulimits: { nofile: 65536 }

  nats:
    image: nats:2.10-alpine
    command: --jetstream --store_dir /data --http_port 8222
    volumes: ["nats:/data"]
    healthcheck: { test: "wget -qO- http://127.0.0.1:8222/healthz", interval: 2s }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ninegrid
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-ninegrid}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { test: "pg_isready -h 127.0.0.1 -U ninegrid", interval: 2s, retries: 30 }

networks:
  default:
    # The other containers get their addresses from the upper half, so none can take the balancer's.
    ipam: { config: [{ subnet: 172.29.9.0/24, ip_range: 172.29.9.128/25 }] }

volumes:
  nats:
  postgres:
