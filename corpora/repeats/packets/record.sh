#!/bin/sh
# Records the runs in this folder on Linux. It needs cc and perf.
# In every third run the checksum covers half as many bytes again.
set -eu
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cc -O0 -fno-omit-frame-pointer -o "$scratch/workload" workload.c
mkdir -p same changed

fold_stacks() {
	awk 'NF { stack = $2 (stack ? ";" : "") stack }
		!NF && stack { count[stack]++; stack = "" }
		END { for (stack in count) print stack, count[stack] }'
}

# record BYTES OUTPUT
record() {
	perf record -q -e cpu-clock -F 9999 -g -o "$scratch/perf.data" -- "$scratch/workload" "$1" >/dev/null
	perf script -i "$scratch/perf.data" -F ip,sym | fold_stacks | sort >"$2"
}

for round in 1 2 3 4 5 6; do
	record 40 "same/$((2 * round - 1)).folded"
	record 40 "same/$((2 * round)).folded"
	record 60 "changed/$round.folded"
done
