# Triton on NVIDIA GPUs: docker compose -f deploy/cuda/docker-compose.yml up
# The host needs NVIDIA's driver and Container Toolkit. The image has not been built yet.
services:
  triton:
    extends:
      file: ../../docker-compose.yml
      service: triton
    build:
      context: ../..
      args:
        RUNTIME: cuda
        CUDA: ${CUDA:-13} # 12 for an older driver, or a P100, V100 or B200
    command: [serve, --no-gateway, --triton-host, 0.0.0.0, --no-key, --runtime, cuda]
    environment:
      OCRTET_DEVICES:
      OCRTET_INSTANCES_PER_DEVICE:
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }

  gateway:
    extends:
      file: ../../docker-compose.yml
      service: gateway

volumes:
  cache:
  data:
