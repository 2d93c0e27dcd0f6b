# Converts the weights once, then serves them on the NPU. Not yet run on real hardware.
#   ASCEND_GROUP=$(stat -c %g /dev/davinci0) docker compose -f deploy/ascend/docker-compose.yml up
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
    - ${ASCEND_GROUP:-1000} # the group that owns /dev/davinci0, which is often 1001
  volumes:
    - /usr/local/dcmi:/usr/local/dcmi:ro
    - /usr/local/bin/npu-smi:/usr/local/bin/npu-smi:ro
    - /usr/local/Ascend/driver/lib64:/usr/local/Ascend/driver/lib64:ro
    - /usr/local/Ascend/driver/version.info:/usr/local/Ascend/driver/version.info:ro
    - /etc/ascend_install.info:/etc/ascend_install.info:ro
    - cache:/cache
    - models:/models
  environment:
    OCRTET_API_KEY: ${OCRTET_API_KEY:-}
    OCRTET_MODEL: ${OCRTET_MODEL:-ppocr-v4}
    OCRTET_LANGUAGES: ${OCRTET_LANGUAGES:-}
    # For `convert`, and for its downloads. A name with no value passes on the host's, if it has one.
    OCRTET_SOC:
    OCRTET_PRECISION:
    OCRTET_FLOAT_INPUT:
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
  shm_size: 4gb
  init: true

services:
  convert:
    <<: *npu
    command: [convert, --out, /models]

  triton:
    <<: *npu
    command: [serve, --no-gateway, --triton-host, 0.0.0.0, --no-key, --runtime, om, --weights-dir, /models]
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
  data:
  models:
