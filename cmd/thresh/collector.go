package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/thresh-ie/thresh/pkg/service/bus"
)

// How far the heap may grow past what is live before the next collection: the more of the two.
const (
	headroomBytes   = 64 << 20
	headroomPercent = 40
)

// paceCollector steers the garbage collector until ctx ends, unless GOGC is set. No fixed
// percentage suits a server: a small heap would be collected every few milliseconds, and a
// large one, which is mostly weights and JetStream's buffers, would be doubled for little gain.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(100)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for current := 100; bus.Pause(ctx, 200*time.Millisecond); {
		metrics.Read(live)
		bytes := max(live[0].Value.Uint64(), headroomBytes/4)
		if percent := max(int(100*headroomBytes/bytes)/10*10, headroomPercent); percent != current {
			debug.SetGCPercent(percent) // it stops the world for a moment, hence the rounding
			current = percent
		}
	}
}
