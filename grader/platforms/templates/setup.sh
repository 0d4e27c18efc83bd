#!/usr/bin/env bash
# Installs what marking needs into a venv of its own. The system's Python is left alone.
set -euo pipefail
cd "$(dirname "$0")"
[ -f requirements.txt ] || cd @source
venv="${GRADER_VENV:-/opt/grader}"
python3 -c 'import sys; sys.exit(0 if (3, 10) <= sys.version_info < (3, 14) else "The grader needs Python 3.10 to 3.13.")'
if ! python3 -c 'import ensurepip' 2>/dev/null; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv
fi
python3 -m venv "$venv"
"$venv/bin/python" -m pip install --no-cache-dir --only-binary :all: -r requirements.txt
