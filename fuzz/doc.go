// Package fuzz holds the native fuzz targets, one for each Go type that a custom resource's field may have.
// Each compares a real API server's verdict on a value with the decoder's, behind every guard.
//
//	go test ./fuzz -run '^$' -fuzz '^FuzzDuration$' -fuzztime 30s
//
// Plain go test replays the corpus. The package exports nothing; docs/fuzzing.md has the details.
package fuzz
