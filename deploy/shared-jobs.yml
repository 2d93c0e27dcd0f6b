# Keeps jobs in Postgres and SeaweedFS, and not in the gateway's own volume:
#   JOBS_PASSWORD=… docker compose -f docker-compose.yml -f deploy/shared-jobs.yml up
# Give JOBS_PASSWORD only letters and digits, since it is part of a URL, and keep it the same.
x-keys: &keys
  AWS_ACCESS_KEY_ID: ocrtet
  AWS_SECRET_ACCESS_KEY: ${JOBS_PASSWORD:?set a password for the database and the store}

services:
  gateway:
    environment:
      <<: *keys
      OCRTET_JOBS_DATABASE: postgresql://ocrtet:${JOBS_PASSWORD}@postgres/ocrtet
      OCRTET_JOBS_STORE: s3://ocrtet/jobs
      AWS_ENDPOINT_URL: http://store:8333
      AWS_REGION: us-east-1
    depends_on: [postgres, store]

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: ocrtet
      POSTGRES_PASSWORD: ${JOBS_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql
    restart: unless-stopped

  store:
    image: chrislusf/seaweedfs:4.18
    # Only its S3 port checks a key, so the others stay on loopback.
    command: [server, -s3, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0, -s3.port.iceberg=0]
    environment: *keys
    volumes:
      - store:/data
    restart: unless-stopped

volumes:
  postgres:
  store:
