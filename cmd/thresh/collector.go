package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Between two collections the heap may grow by its live bytes less bufferBytes, within two bounds. The
// upper one is the number of bytes that a collection scans, since that is what a collection costs. The
// lower one is headroomBytes.
const (
	headroomBytes = 48 << 20
	// bufferBytes is about what JetStream, the weights and their caches take. It costs nothing to scan.
	bufferBytes = 128 << 20
)

// paceCollector steers the garbage collector until ctx ends, unless GOGC is set. No fixed
// percentage suits a server: a small heap would be collected every few milliseconds, and a
// busy one, which is mostly buffers, would be doubled for no gain.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(100)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	current := 100
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		metrics.Read(live)
		bytes := max(int64(live[0].Value.Uint64()), headroomBytes/4)
		headroom := max(headroomBytes, min(bytes-bufferBytes, int64(live[1].Value.Uint64())))
		if percent := max(int(100*headroom/bytes)/5*5, 5); percent != current {
			debug.SetGCPercent(percent) // This stops the world for a moment, so the percentage is rounded.
			current = percent
		}
	}
}
