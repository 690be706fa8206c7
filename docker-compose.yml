# Written by `reeve deploy compose`, which replaces this file when it runs again.
name: refund-desk-handlers
services:
  nats:
    image: nats:2.14.5-alpine
    command:
      - nats-server
      - --config
      - /etc/nats/nats.conf
    environment:
      NATS_PASSWORD_SUPERVISOR: ${NATS_PASSWORD_SUPERVISOR:?is not in .env. Run reeve deploy compose}
      NATS_PASSWORD_CLIENT: ${NATS_PASSWORD_CLIENT:?is not in .env. Run reeve deploy compose}
      NATS_PASSWORD_ROLE_INVESTIGATOR: ${NATS_PASSWORD_ROLE_INVESTIGATOR:?is not in .env. Run reeve deploy compose}
      NATS_PASSWORD_ROLE_REVIEWER: ${NATS_PASSWORD_ROLE_REVIEWER:?is not in .env. Run reeve deploy compose}
      NATS_PASSWORD_ROLE_CASHIER: ${NATS_PASSWORD_ROLE_CASHIER:?is not in .env. Run reeve deploy compose}
      NATS_PASSWORD_ROLE_DRAFTER: ${NATS_PASSWORD_ROLE_DRAFTER:?is not in .env. Run reeve deploy compose}
    volumes:
      - ./nats.conf:/etc/nats/nats.conf:ro
      - nats:/data
    labels:
      reeve.config: 4c1f2944d4c2ac062a2d71016775d256
    ports:
      - 127.0.0.1:4222:4222
    healthcheck:
      test:
        - CMD
        - wget
        - -q
        - --spider
        - http://127.0.0.1:8222/healthz
      interval: 2s
      retries: 60
    restart: unless-stopped
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
  jaeger:
    image: jaegertracing/jaeger:2.21.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:16686:16686
  supervisor:
    image: reeve-refund-desk-handlers:local
    command:
      - supervisor
      - --host
      - 0.0.0.0
      - --port
      - "8080"
    environment:
      REEVE_TEAM: /team/team.handlers.yaml
      REEVE_HOME: /tmp/reeve
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
      NATS_URL: nats://nats:4222
      NATS_USER: refund-desk-handlers.supervisor
      NATS_PASSWORD: ${NATS_PASSWORD_SUPERVISOR:?is not in .env. Run reeve deploy compose}
      REEVE_API_TOKEN: ${REEVE_API_TOKEN:?is not in .env. Run reeve deploy compose}
    depends_on:
      nats:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
      interval: 10s
      start_period: 60s
    stop_grace_period: 30s
    init: true
    tmpfs:
      - /tmp:exec
    restart: unless-stopped
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    ports:
      - 127.0.0.1::8080
    build:
      context: "."
      args:
        TEAM: examples/refund-desk
    pull_policy: build
  investigator:
    image: reeve-refund-desk-handlers:local
    command:
      - worker
      - --role
      - investigator
      - --host
      - 0.0.0.0
      - --port
      - "8080"
    environment:
      REEVE_TEAM: /team/team.handlers.yaml
      REEVE_HOME: /tmp/reeve
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
      NATS_URL: nats://nats:4222
      NATS_USER: refund-desk-handlers.role.investigator
      NATS_PASSWORD: ${NATS_PASSWORD_ROLE_INVESTIGATOR:?is not in .env. Run reeve deploy compose}
    depends_on:
      nats:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
      interval: 10s
      start_period: 60s
    stop_grace_period: 90s
    init: true
    tmpfs:
      - /tmp:exec
    restart: unless-stopped
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    pull_policy: never
    env_file:
      - path: .env.investigator
        required: false
  reviewer:
    image: reeve-refund-desk-handlers:local
    command:
      - worker
      - --role
      - reviewer
      - --host
      - 0.0.0.0
      - --port
      - "8080"
    environment:
      REEVE_TEAM: /team/team.handlers.yaml
      REEVE_HOME: /tmp/reeve
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
      NATS_URL: nats://nats:4222
      NATS_USER: refund-desk-handlers.role.reviewer
      NATS_PASSWORD: ${NATS_PASSWORD_ROLE_REVIEWER:?is not in .env. Run reeve deploy compose}
    depends_on:
      nats:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
      interval: 10s
      start_period: 60s
    stop_grace_period: 90s
    init: true
    tmpfs:
      - /tmp:exec
    restart: unless-stopped
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    pull_policy: never
    env_file:
      - path: .env.reviewer
        required: false
  cashier:
    image: reeve-refund-desk-handlers:local
    command:
      - worker
      - --role
      - cashier
      - --host
      - 0.0.0.0
      - --port
      - "8080"
    environment:
      REEVE_TEAM: /team/team.handlers.yaml
      REEVE_HOME: /tmp/reeve
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
      NATS_URL: nats://nats:4222
      NATS_USER: refund-desk-handlers.role.cashier
      NATS_PASSWORD: ${NATS_PASSWORD_ROLE_CASHIER:?is not in .env. Run reeve deploy compose}
    depends_on:
      nats:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
      interval: 10s
      start_period: 60s
    stop_grace_period: 90s
    init: true
    tmpfs:
      - /tmp:exec
    restart: unless-stopped
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    pull_policy: never
    env_file:
      - path: .env.cashier
        required: false
  drafter:
    image: reeve-refund-desk-handlers:local
    command:
      - worker
      - --role
      - drafter
      - --host
      - 0.0.0.0
      - --port
      - "8080"
    environment:
      REEVE_TEAM: /team/team.handlers.yaml
      REEVE_HOME: /tmp/reeve
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
      NATS_URL: nats://nats:4222
      NATS_USER: refund-desk-handlers.role.drafter
      NATS_PASSWORD: ${NATS_PASSWORD_ROLE_DRAFTER:?is not in .env. Run reeve deploy compose}
    depends_on:
      nats:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
      interval: 10s
      start_period: 60s
    stop_grace_period: 90s
    init: true
    tmpfs:
      - /tmp:exec
    restart: unless-stopped
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    pull_policy: never
    env_file:
      - path: .env.drafter
        required: false
volumes:
  nats: {}
