# Triton and the gateway as two services: docker compose up
# With no OCRTET_API_KEY, only this machine can call them. To publish the gateway, set a key and
# OCRTET_PUBLISH=0.0.0.0:8080.
# To serve weights that you already have, mount their folder on triton and set OCRTET_WEIGHTS_DIR.
# Weights are downloaded as pages need them. To fetch all now: docker compose run --rm triton prepare
services:
  triton:
    build: .
    command: [serve, --no-gateway, --triton-host, 0.0.0.0, --no-key]
    environment:
      OCRTET_API_KEY: ${OCRTET_API_KEY:-}
      OCRTET_MODEL: ${OCRTET_MODEL:-ppocr-v4}
      OCRTET_LANGUAGES: ${OCRTET_LANGUAGES:-}
      # For downloading the weights. A name with no value passes on the host's, if it has one.
      HF_ENDPOINT:
      MODELSCOPE_ENDPOINT:
      HTTP_PROXY:
      HTTPS_PROXY:
      ALL_PROXY:
      NO_PROXY:
      http_proxy:
      https_proxy:
      all_proxy:
      no_proxy:
    volumes:
      - cache:/cache
    ports:
      - 127.0.0.1:8000:8000
      - 127.0.0.1:8001:8001
      - 127.0.0.1:8002:8002
    shm_size: 2gb
    init: true
    restart: unless-stopped
    stop_grace_period: 45s

  gateway:
    build: .
    command: [gateway, --host, 0.0.0.0, --triton, "triton:8001", --no-key]
    environment:
      OCRTET_API_KEY: ${OCRTET_API_KEY:-}
      OCRTET_ALLOWED_HOST: gateway ${OCRTET_ALLOWED_HOST:-}
      # Nothing reads this. It makes Compose refuse to publish a gateway that has no key.
      KEY_IF_PUBLISHED: ${OCRTET_PUBLISH:+${OCRTET_API_KEY:?set a key to use OCRTET_PUBLISH}}
    ports:
      - ${OCRTET_PUBLISH:-127.0.0.1:8080}:8080
    volumes:
      - data:/data # jobs; deploy/shared-jobs.yml moves them to Postgres and S3
    depends_on: [triton]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health/ready')"]
      interval: 10s
      start_period: 5m
    init: true
    restart: unless-stopped
    stop_grace_period: 70s

volumes:
  cache:
  data:
