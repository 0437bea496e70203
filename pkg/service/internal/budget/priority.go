package budget

import (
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

// Panic is a panic in one of this package's goroutines, as it goes on in the goroutine that waited for it.
type Panic struct {
	Value any
	Stack []byte // of the goroutine in which it began
}

// inGoroutines calls work in so many new goroutines, and waits for them. If one panics, it panics with a [Panic].
func inGoroutines(count int, work func(i int)) {
	panics := make(chan Panic, count)
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panics <- Panic{cause, debug.Stack()}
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
