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
ARG RUNTIME=cpu
RUN if [ "$RUNTIME" = cuda ]; then \
        version=$(pip show onnxruntime | sed -n 's/^Version: //p') \
        && pip uninstall -y onnxruntime \
        && pip install --no-cache-dir -c /src/requirements.txt "onnxruntime-gpu[cuda,cudnn]==$version"; \
    fi
COPY . /src
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --uid 1000 --create-home ocrtet \
    && install -d -o ocrtet /cache

USER 1000
ENV OCRTET_CACHE_DIR=/cache
EXPOSE 8080
ENTRYPOINT ["ocrtet"]
CMD ["serve", "--host", "0.0.0.0"]
