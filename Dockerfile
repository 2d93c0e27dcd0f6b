# One image for both roles: `ocrtet serve --no-gateway` and `ocrtet gateway`.
FROM python:3.12-slim-bookworm

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --uid 1000 --create-home ocrtet \
    && install -d -o ocrtet /cache

USER 1000
ENV OCRTET_CACHE_DIR=/cache
EXPOSE 8080
ENTRYPOINT ["ocrtet"]
CMD ["serve", "--host", "0.0.0.0"]
