# The demo needs nothing set:
#   docker compose --profile demo up
# PostgreSQL, a collector and a lister need POSTGRES_PASSWORD, XRCAT_SERVER and XRCAT_CLIENT in .env:
#   docker compose up -d
# Three members of a cluster need the same, and a certificate for the name of each in ./cluster (see docs/cluster.md):
#   docker compose --profile cluster up -d
# Each serves http://127.0.0.1:8070/.
#
# No variable is marked as required, since Compose would then ask for it in the demo too.
# PostgreSQL refuses to start without a password, and the collector without a server.
name: xrcat

x-xrcat: &xrcat
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-production: &production
  # The empty profile is the one in force when none is named.
  profiles: ["", production]
  restart: unless-stopped

x-database: &database
  XRCAT_DB: postgres://xrcat@postgres/xrcat
  PGPASSWORD: ${POSTGRES_PASSWORD:-}

services:
  postgres:
    <<: *production
    profiles: ["", production, cluster]
    image: postgres:17
    environment:
      POSTGRES_USER: xrcat
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, xrcat]
      interval: 3s
      retries: 20

  collector:
    <<: [*xrcat, *production]
    # Every XRCAT_<FLAG> in .env is a setting.
    env_file: &settings [{path: .env, required: false}]
    environment: &collecting
      <<: *database
      XRCAT_SERVER: ${XRCAT_SERVER:-set XRCAT_SERVER in .env}
      XRCAT_CLIENT: ${XRCAT_CLIENT:-}
    stop_grace_period: 20s
    depends_on: &postgres
      postgres: {condition: service_healthy}

  lister:
    <<: [*xrcat, *production]
    env_file: *settings
    environment:
      <<: *database
      XRCAT_SERVER: "" # it only serves
      XRCAT_ADMIN_TOKEN: ${XRCAT_ADMIN_TOKEN:-}
    ports: ["127.0.0.1:8070:8070"]
    depends_on: *postgres

  member1:
    <<: &member
      <<: *xrcat
      profiles: [cluster]
      restart: unless-stopped
      env_file: *settings
      environment:
        <<: *collecting
        XRCAT_CLUSTER_LISTEN: 0.0.0.0:8071
        XRCAT_CLUSTER_CA: /cluster/ca.pem
        XRCAT_CLUSTER_CERT: /cluster/member.pem
        XRCAT_CLUSTER_KEY: /cluster/member.key
      volumes: ["./cluster:/cluster:ro"]
      stop_grace_period: 20s
      depends_on: *postgres
    command: [serve, --cluster-advertise, "member1:8071"]
    ports: ["127.0.0.1:8070:8070"]

  member2:
    <<: *member
    command: [serve, --cluster-advertise, "member2:8071"]

  member3:
    <<: *member
    command: [serve, --cluster-advertise, "member3:8071"]

  demo:
    <<: *xrcat
    profiles: [demo]
    command: [demo]
    ports: ["127.0.0.1:8070:8070"]

volumes:
  postgres:
