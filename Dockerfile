ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}

# PyPI's torch has no kernels for TIRA's oldest cards; cu126 covers them all. Empty: pip's own index.
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cu126
WORKDIR /app
COPY requirements.txt ./
RUN pip install --no-cache-dir ${TORCH_INDEX_URL:+--index-url "$TORCH_INDEX_URL"} "$(grep '^torch==' requirements.txt)" \
    && pip install --no-cache-dir --requirement requirements.txt \
    && cd /usr/local/lib/python3*/site-packages/torch && rm -rf include test

COPY pyproject.toml README.md predict.py train.py ./
COPY irostereo irostereo
COPY models models
# git tracks the record of a staged model but not its weights, and ours must not take its place.
RUN [ ! -e models/submission.json ] || cmp -s models/submission.json models/submission/manifest.json \
    || { echo "error: models/submission is missing or changed; run make submission MODEL=..." >&2; exit 1; }
# The usual cache, because TIRA mounts hub models there. It is opened to every user for --user.
ENV HF_HUB_CACHE=/root/.cache/huggingface/hub
RUN pip install --no-cache-dir --no-deps --editable . \
    && python -m compileall -q irostereo \
    && mkdir -p "$HF_HUB_CACHE" \
    && for model in models/*/; do irostereo fetch "$model" || exit 1; done \
    && rm -rf /root/.cache/huggingface/xet "$HF_HUB_CACHE/.locks" \
    && chmod -R a+rX /root \
    && find /app ! -perm -o+r -exec chmod a+rX {} +

# Naming torch's cache spares it a search for a user name and a writable folder, which may not exist.
# IROSTEREO_IMAGE makes a staged model the default, which it never is in a checkout.
ENV IROSTEREO_IMAGE=1 TORCHINDUCTOR_CACHE_DIR=/tmp PYTHONUNBUFFERED=1
ENTRYPOINT ["irostereo", "predict"]
