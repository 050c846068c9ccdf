# Set POSTGRES_PASSWORD and TIEBREAK_SECRET_KEY in .env, then: docker compose up
# The link that sets up the first admin is in: docker compose logs prepare
# For a judge of other languages, add TIEBREAK_JUDGE=openai, TIEBREAK_OPENAI_BASE_URL and TIEBREAK_OPENAI_MODEL.
x-tiebreak: &tiebreak
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://tiebreak:${POSTGRES_PASSWORD:?choose one, of letters and digits}@postgres/tiebreak
    REDIS_URL: redis://valkey
    TIEBREAK_SECRET_KEY: ${TIEBREAK_SECRET_KEY:?choose 50 or more random characters}
    TIEBREAK_PUBLIC_URL: ${TIEBREAK_PUBLIC_URL:-http://127.0.0.1:8000}
    TIEBREAK_TRUSTED_PROXIES: ${TIEBREAK_TRUSTED_PROXIES:-}
    TIEBREAK_WEBHOOK_ALLOW: ${TIEBREAK_WEBHOOK_ALLOW:-}
    TIEBREAK_METRICS_TOKEN: ${TIEBREAK_METRICS_TOKEN:-}
    TIEBREAK_WEB_WORKERS: ${TIEBREAK_WEB_WORKERS:-}
    TIEBREAK_CHECKS_AT_ONCE: ${TIEBREAK_CHECKS_AT_ONCE:-}
    TIEBREAK_JUDGE: ${TIEBREAK_JUDGE:-}
    TIEBREAK_SUMMARY_WRITER: ${TIEBREAK_SUMMARY_WRITER:-}
    GEMINI_API_KEY: ${GEMINI_API_KEY:-}
    TIEBREAK_OPENAI_BASE_URL: ${TIEBREAK_OPENAI_BASE_URL:-}
    TIEBREAK_OPENAI_MODEL: ${TIEBREAK_OPENAI_MODEL:-}
    TIEBREAK_OPENAI_API_KEY: ${TIEBREAK_OPENAI_API_KEY:-}
    TIEBREAK_OPENAI_TIMEOUT: ${TIEBREAK_OPENAI_TIMEOUT:-}
  volumes:
    - models:/home/tiebreak/.cache
  depends_on:
    prepare:
      condition: service_completed_successfully

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command: postgres -c shared_buffers=256MB -c random_page_cost=1.1 -c jit=off
    shm_size: 512mb
    environment:
      POSTGRES_USER: tiebreak
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username tiebreak
      interval: 2s
      retries: 30

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped

  prepare:
    <<: *tiebreak
    command: run prepare
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy
      valkey:
        condition: service_started

  web:
    <<: *tiebreak
    ports:
      - 127.0.0.1:8000:8000

  detection:
    <<: *tiebreak
    command: run detection

  delivery:
    <<: *tiebreak
    command: run delivery

  beat:
    <<: *tiebreak
    command: run beat

volumes:
  models:
  postgres:
