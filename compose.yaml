# lemmabot on PostgreSQL, with workers. Beside this file, put the App's settings and a
# POSTGRES_PASSWORD of letters and digits in `.env`; then `docker compose up --build`.
name: lemmabot

x-lemmabot: &lemmabot
  build:
    context: .
    args:
      DAFNY_VERSIONS: ${DAFNY_VERSIONS:-4.11.0}
  platform: linux/amd64
  env_file: .env
  environment:
    LEMMABOT_DATABASE_URL: postgresql://lemmabot:${POSTGRES_PASSWORD:?Set it in .env}@database/lemmabot
    LEMMABOT_DATA_DIR: /data
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 40s # longer than LEMMABOT_DRAIN_SECONDS
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  web:
    <<: *lemmabot
    command: [serve, --webhooks-only, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"] # for the proxy that gives it HTTPS

  worker:
    <<: *lemmabot
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    deploy:
      replicas: 2

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: lemmabot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lemmabot]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  database:
