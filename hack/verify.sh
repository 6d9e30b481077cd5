#!/usr/bin/env bash
# Regenerates, and fails if that changed anything. Uncommitted work is fine.
set -euo pipefail
cd "$(dirname "$0")/.."

fingerprint() {
  find api charts config docs examples -type f -exec cksum {} + | sort -k3
}

before=$(fingerprint)
hack/generate.sh
if ! changes=$(diff <(echo "$before") <(fingerprint)); then
  echo "These generated files were out of date. They are current now; commit them:" >&2
  awk '/^[<>]/ {print "  " $4}' <<<"$changes" | sort -u >&2
  exit 1
fi
echo "Generated files are current"
