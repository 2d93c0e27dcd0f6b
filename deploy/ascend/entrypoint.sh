#!/usr/bin/env bash
# A container's entry point reads no .bashrc, so CANN's environment is set here.
for script in /usr/local/Ascend/{cann,ascend-toolkit}/set_env.sh; do
  if [ -f "$script" ]; then
    source "$script"
    break
  fi
done
driver=/usr/local/Ascend/driver/lib64
export LD_LIBRARY_PATH="$driver/common:$driver/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec ocrtet "$@"
