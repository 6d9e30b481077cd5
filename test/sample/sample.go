// Package sample thins out repetition under `go test -short`. Every test still runs, on fewer of its variants.
package sample

import (
	"hash/crc32"
	"testing"
)

// Seeds is how many of a property's seeds to try: all, or under -short a sixth and at least two.
func Seeds[N int | int64 | uint64](all N) N {
	if testing.Short() {
		return min(all, max(all/6, 2))
	}
	return all
}

// Of returns the variants to run a test on: all, or under -short one. The test's name picks it,
// so that a run repeats and neighbouring tests cover the others.
func Of[V any](t testing.TB, variants ...V) []V {
	if testing.Short() {
		i := crc32.ChecksumIEEE([]byte(t.Name())) % uint32(len(variants))
		return variants[i : i+1]
	}
	return variants
}
