# One image for both roles: `ocrtet serve --no-gateway` and `ocrtet gateway`.
# It needs Docker 20.10.10 or later: under an older one, Python cannot start threads.
FROM python:3.12-slim-bookworm

# For PDFs that do not embed their Chinese, Japanese or Korean font, or their Latin one.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-wqy-microhei fonts-liberation \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
# With RUNTIME=cuda, ONNX Runtime's build for NVIDIA GPUs replaces it, at the same version.
# CUDA=12 takes the last build for CUDA 12 instead: for an older driver, or a P100, V100 or B200.
ARG RUNTIME=cpu
ARG CUDA=13
RUN if [ "$RUNTIME" = cuda ]; then \
        version=$(pip show onnxruntime | sed -n 's/^Version: //p') \
        && case "$CUDA" in \
            13) set -- "onnxruntime-gpu[cuda,cudnn]==$version" ;; \
            12) set -- "onnxruntime-gpu[cuda,cudnn]<1.27" "nvidia-cudnn-cu12<9.11" ;; \
            *) echo "The build argument CUDA must be 12 or 13." >&2; exit 1 ;; \
        esac \
        && pip uninstall -y onnxruntime \
        && pip install --no-cache-dir -c /src/requirements.txt "$@"; \
    fi
COPY . /src
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --uid 1000 --create-home ocrtet \
    && install -d -o ocrtet /cache /data

USER 1000
ENV OCRTET_CACHE_DIR=/cache OCRTET_DATA_DIR=/data
# With PREPARE=true the image holds every network, for a machine that cannot reach the hubs.
ARG PREPARE=false
RUN if [ "$PREPARE" = true ]; then ocrtet prepare; fi
EXPOSE 8080
ENTRYPOINT ["ocrtet"]
CMD ["serve", "--host", "0.0.0.0"]
