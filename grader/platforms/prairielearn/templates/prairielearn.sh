#!/usr/bin/env bash
root="$(cd "$(dirname "$0")/.." && pwd)"
exec @python "$root/tests/@app" hook prairielearn @id --root "$root"@arguments
