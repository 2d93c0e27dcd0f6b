# Triton with CANN and ais_bench, for x86-64 and arm64. Not yet built or run on real hardware.
# From the repository's root: docker build -f deploy/ascend/Dockerfile .
# Choose the tag for your chip; Ubuntu 22.04 has the glibc that Triton needs.
# It needs Docker 20.10.10 or later: under an older one, Python cannot start threads.
ARG CANN_IMAGE=ascendai/cann:8.3.rc1-310p-ubuntu22.04-py3.11
FROM ${CANN_IMAGE}

ARG AIS_BENCH=https://aisbench.obs.myhuaweicloud.com/packet/ais_bench_infer/0.0.2/ait

# For PDFs that do not embed their Chinese, Japanese or Korean font, or their Latin one.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-wqy-microhei fonts-liberation \
    && rm -rf /var/lib/apt/lists/*

# An environment of our own leaves CANN's Python, which atc uses, with the versions that it pins.
COPY requirements.txt /src/
RUN python3 -m venv /opt/ocrtet \
    && tag=$(python3 -c 'import sys; print("cp%d%d" % sys.version_info[:2])') \
    && /opt/ocrtet/bin/pip install --no-cache-dir -r /src/requirements.txt \
        "${AIS_BENCH}/aclruntime-0.0.2-${tag}-${tag}-linux_$(uname -m).whl" \
        "${AIS_BENCH}/ais_bench-0.0.2-py3-none-any.whl"
COPY . /src
# /src keeps the checkout's modes, so under a strict umask only root can read it.
RUN install -m 755 /src/deploy/ascend/entrypoint.sh /usr/local/bin/entrypoint.sh
RUN /opt/ocrtet/bin/pip install --no-cache-dir --no-deps /src \
    && ln -s /opt/ocrtet/bin/ocrtet /usr/local/bin/ocrtet \
    && (id 1000 || useradd --uid 1000 --create-home HwHiAiUser) \
    && install -d -o 1000 /cache /data /models

# The devices belong to one of the host's groups, which the container must join: --group-add.
USER 1000
ENV OCRTET_CACHE_DIR=/cache OCRTET_DATA_DIR=/data
ENTRYPOINT ["bash", "/usr/local/bin/entrypoint.sh"]
CMD ["serve", "--host", "0.0.0.0", "--runtime", "om", "--weights-dir", "/models"]
