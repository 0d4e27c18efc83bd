#!/usr/bin/env bash
# Grades now, while the staff's files are still here. vpl_execution only prints the result.
set -a
[ -f vpl_environment.sh ] && . ./vpl_environment.sh
set +a
result=""
if echo "@digest  @app" | sha256sum --check --status; then
  result="$(@python @app hook moodle-vpl @id --root .@arguments)"
fi
[ -n "$result" ] || result="Comment :=>>The grader failed, through no fault of yours, and gave no grade. Tell the staff."
rm -rf vpl_execution
{
  echo '#!/bin/sh'
  echo "base64 -d <<'END-OF-RESULT'"
  printf '%s\n' "$result" | base64
  echo 'END-OF-RESULT'
} > vpl_execution
chmod +x vpl_execution
