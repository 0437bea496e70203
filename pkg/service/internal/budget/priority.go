package budget

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// AtPriority calls work on a document of so many bytes. Work on a large one runs at a low priority. Leaving a core free
// is not enough, because the collector and other processes use that core too, and the system would then have a small
// document wait for the end of a time slice.
func AtPriority(bytes int, work func() error) (err error) {
	if bytes <= LargeBytes {
		return work()
	}
	inGoroutines(1, func(int) {
		// A thread may not raise its priority again. This one is never unlocked, so it ends with the goroutine.
		runtime.LockOSThread()
		lowerThreadPriority()
		err = work()
	})
	return err
}

// inGoroutines calls work in so many new goroutines, and waits for them. A panic in one goes on in the caller,
// which can recover from it.
func inGoroutines(count int, work func(i int)) {
	panics := make(chan error, count)
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panics <- fmt.Errorf("%v\n%s", cause, debug.Stack())
				}
			}()
			work(i)
		})
	}
	running.Wait()
	if len(panics) > 0 {
		panic(<-panics)
	}
}
