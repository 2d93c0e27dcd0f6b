#!/bin/sh
# Print the path of a Python that can run ocrtet. If PATH has none, get one into .tools.
# Triton 2.51 needs NumPy 1, which ends at Python 3.12.

tools=$PWD/.tools

answer_if_it_suits() {
  for python in "$@"; do
    "$python" -c 'import ensurepip, sys; assert (3, 10) <= sys.version_info[:2] <= (3, 12)' \
      2>/dev/null && command -v "$python" && exit
  done
}

answer_if_fetched() {
  answer_if_it_suits "$tools/python/bin/python3" "$tools"/python-uv/*/bin/python3
}

with_conda() {
  rm -rf "$tools/python" # what an interrupted try left
  "$1" create -q -y -p "$tools/python" --override-channels -c conda-forge python=3.12 >&2
  answer_if_fetched
}

with_uv() {
  UV_PYTHON_INSTALL_DIR=$tools/python-uv UV_PYTHON_BIN_DIR=$tools/python-uv/links \
    "$1" python install 3.12 >&2
  answer_if_fetched
}

answer_if_it_suits python3 python3.12 python3.11 python3.10
answer_if_fetched

echo "PATH has no Python 3.10 to 3.12 with venv; getting 3.12 into .tools." >&2
command -v uv >/dev/null && with_uv uv
for conda in micromamba mamba conda; do
  command -v $conda >/dev/null && with_conda $conda
done
if ! command -v uv >/dev/null; then
  # Any Python can install uv. Debian's has no venv, and may still have pip.
  { python3 -m venv "$tools/uv" && "$tools/uv/bin/pip" install -q uv; } >/dev/null 2>&1 ||
    python3 -m pip install -q --upgrade --target "$tools/uv" uv >/dev/null 2>&1
  [ -x "$tools/uv/bin/uv" ] && with_uv "$tools/uv/bin/uv"
fi

echo "Could not get one. Install uv, micromamba or Python 3.12, and run make again." >&2
exit 1
