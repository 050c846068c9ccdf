# Set POSTGRES_PASSWORD and TIEBREAK_SECRET_KEY in .env, then: docker compose up
# The link that sets up the first admin is in: docker compose logs prepare
# To back up: docker compose exec web tiebreak backup backups/NAME
# and to fetch the file: docker compose cp web:/home/tiebreak/backups/NAME .
x-tiebreak: &tiebreak
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://tiebreak:${POSTGRES_PASSWORD:?choose one, of letters and digits}@postgres/tiebreak
    REDIS_URL: redis://valkey
    TIEBREAK_SECRET_KEY: ${TIEBREAK_SECRET_KEY:?choose 50 or more random characters}
    TIEBREAK_PUBLIC_URL: ${TIEBREAK_PUBLIC_URL:-http://127.0.0.1:8000}
    # These pass through from the shell or .env.
    TIEBREAK_ALLOWED_HOSTS:
    TIEBREAK_TRUSTED_PROXIES:
    TIEBREAK_OIDC_ISSUER:
    TIEBREAK_OIDC_CLIENT_ID:
    TIEBREAK_OIDC_CLIENT_SECRET:
    TIEBREAK_PASSWORDS:
    TIEBREAK_MANAGE_ORGANISATIONS:
    TIEBREAK_WEBHOOK_ALLOW:
    TIEBREAK_METRICS_TOKEN:
    TIEBREAK_RATE_LIMIT:
    TIEBREAK_WEB_WORKERS:
    TIEBREAK_WEB_CONNECTIONS:
    TIEBREAK_CHECKS_AT_ONCE:
    TIEBREAK_BATCH_SECONDS:
    TIEBREAK_LOG_LEVEL:
    TIEBREAK_EMBEDDING_MODEL:
    TIEBREAK_JUDGE:
    TIEBREAK_JUDGE_MODEL:
    TIEBREAK_SUMMARY_WRITER:
    TIEBREAK_OPENAI_BASE_URL:
    TIEBREAK_OPENAI_MODEL:
    TIEBREAK_OPENAI_API_KEY:
    TIEBREAK_OPENAI_TIMEOUT:
    TIEBREAK_GEMINI_MODEL:
    TIEBREAK_GEMINI_TIMEOUT:
    TIEBREAK_GEMINI_THINKING:
    TIEBREAK_GEMINI_VERTEX:
    TIEBREAK_VERTEX_PROJECT:
    TIEBREAK_VERTEX_LOCATION:
    TIEBREAK_VERTEX_CREDENTIALS:
    # SSL_CERT_FILE: /certificates/bundle.pem  # A file that a setting names must be mounted below.
    GEMINI_API_KEY:
    GOOGLE_GEMINI_BASE_URL:
  volumes:
    - models:/home/tiebreak/.cache
    - backups:/home/tiebreak/backups
  depends_on:
    prepare:
      condition: service_completed_successfully

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    # The last two keep a failed statement, which would quote memories, out of the log.
    command: >-
      postgres -c shared_buffers=256MB -c maintenance_work_mem=256MB -c random_page_cost=1.1 -c jit=off
      -c log_min_error_statement=panic -c log_error_verbosity=terse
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
  backups:
  models:
  postgres:
