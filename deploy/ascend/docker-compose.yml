# Converts the weights once, then serves them on the NPU. Not yet run on real hardware.
# For more cards, add their /dev/davinciN below.
x-npu: &npu
  build:
    context: ../..
    dockerfile: deploy/ascend/Dockerfile
    args:
      CANN_IMAGE: ${CANN_IMAGE:-ascendai/cann:8.3.rc1-310p-ubuntu22.04-py3.11}
  devices:
    - /dev/davinci0
    - /dev/davinci_manager
    - /dev/devmm_svm
    - /dev/hisi_hdc
  group_add:
    - ${ASCEND_GROUP:-1000} # the group that owns /dev/davinci0
  volumes:
    - /usr/local/dcmi:/usr/local/dcmi:ro
    - /usr/local/bin/npu-smi:/usr/local/bin/npu-smi:ro
    - /usr/local/Ascend/driver/lib64:/usr/local/Ascend/driver/lib64:ro
    - /usr/local/Ascend/driver/version.info:/usr/local/Ascend/driver/version.info:ro
    - /etc/ascend_install.info:/etc/ascend_install.info:ro
    - cache:/cache
    - models:/models
  environment:
    OCRTET_MODEL: ${OCRTET_MODEL:-ppocr-v4}
    OCRTET_LANGUAGES: ${OCRTET_LANGUAGES:-}
  shm_size: 4gb
  init: true

services:
  convert:
    <<: *npu
    command: [convert, --out, /models]

  triton:
    <<: *npu
    command: [serve, --no-gateway, --triton-host, 0.0.0.0, --runtime, om, --weights-dir, /models]
    depends_on:
      convert:
        condition: service_completed_successfully
    ports:
      - 127.0.0.1:8000:8000
      - 127.0.0.1:8001:8001
      - 127.0.0.1:8002:8002
    restart: unless-stopped
    stop_grace_period: 45s

  gateway:
    extends:
      file: ../../docker-compose.yml
      service: gateway

volumes:
  cache:
  models:
