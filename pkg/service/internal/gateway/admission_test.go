package gateway

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/wire"
	"github.com/thresh-ie/thresh/internal/wordtest"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/internal/budget"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

func TestLargeDocumentsWaitWithinLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := newBare(zap.NewNop()), time.Now()
		if _, err := g.admitDocument(t.Context(), MaxRequestBytes, 2); err != nil {
			t.Fatal(err)
		}
		leaving, leave := context.WithCancel(t.Context())
		errs := make(chan error)
		for _, ctx := range []context.Context{leaving, t.Context(), t.Context(), t.Context()} {
			go func() {
				_, err := g.admitDocument(ctx, MaxRequestBytes, 2)
				errs <- err
			}()
		}
		synctest.Wait()
		_, small := g.admitDocument(t.Context(), 1000, 2)
		_, surplus := g.admitDocument(t.Context(), 1<<20, 2)
		if small != nil || reasonOf(surplus) != fault.Overloaded || time.Since(began) != 0 {
			t.Errorf("after %v, a small document gave %v, and one too many gave %v", time.Since(began), small, surplus)
		}
		leave()
		if err := <-errs; !errors.Is(err, context.Canceled) {
			t.Errorf("a caller that left gave %v", err)
		}
		for range 3 {
			if err := <-errs; reasonOf(err) != fault.Overloaded || time.Since(began) != budgetWait {
				t.Errorf("a caller that stayed gave %v after %v", err, time.Since(began))
			}
		}
	})
}

func TestASlowReaderKeepsTheBudgetOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, released := time.Now(), make(chan time.Duration)
		large := &threshv1.Input{Content: make([]byte, 1<<20)}
		releaseAfterReply(t.Context(), large, func() { released <- time.Since(began) })
		if after := <-released; after != replyWait {
			t.Errorf("it was released after %v", after)
		}
	})
}

func TestARequestThatProvesLargeWaitsForMemory(t *testing.T) {
	g, request := newBare(zap.NewNop()), &threshv1.Input{Content: wordtest.New(t, "Lamp")}
	for range 2 { // They take all of it.
		if _, err := g.reserveMemory(t.Context(), request, MaxRequestBytes); err != nil {
			t.Fatal(err)
		}
	}
	ctx, leave := context.WithCancel(t.Context())
	leave() // so that it fails as soon as it would wait
	readings := 0
	err := g.withMemory(ctx, request, func(ctx context.Context) error {
		readings++
		return budget.ReadEach(ctx, 1, read.Options{}, func(_ int, options read.Options) error {
			options.Allowance.Bytes = 0 // as if other files had taken all
			_, err := wire.ReadInput(request, options)
			return err
		})
	})
	if readings != 2 || !errors.Is(err, context.Canceled) {
		t.Errorf("it was read %d times, and gave %v", readings, err)
	}
}
