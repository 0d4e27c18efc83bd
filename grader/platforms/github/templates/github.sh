#!/usr/bin/env bash
root="$(cd "$(dirname "$0")/.." && pwd)"
exec @python "$root/.grader/@app" hook github @id --root "$root"
