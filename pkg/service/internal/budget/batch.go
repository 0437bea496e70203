package budget

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

type allowanceKey struct{}

// WithAllowance returns a context in which [ReadEach] reads a whole batch within one allowance.
func WithAllowance(ctx context.Context, allowance *read.Allowance) context.Context {
	return context.WithValue(ctx, allowanceKey{}, allowance)
}

// Readers returns how many documents of a batch are read at once, given the bytes that it is admitted by.
// A batch whose PDFs may take their full time has one, so that it occupies only one of the PDF reader's sandboxes.
func Readers(bytes int) int {
	const most = 4
	if bytes >= SlowBytes {
		return 1
	}
	return min(runtime.GOMAXPROCS(0), most)
}

// ReadEach calls work for each document of a batch, several at once, with a part of the context's allowance in the
// options. It returns the error of the first document that failed, with its index.
func ReadEach(ctx context.Context, documents int, options read.Options, work func(i int, options read.Options) error) error {
	parts := []*read.Allowance{nil}
	if whole, ok := ctx.Value(allowanceKey{}).(*read.Allowance); ok {
		parts = whole.Divide(max(min(Readers(whole.Bytes), documents), 1))
	}
	errs := make([]error, documents)
	var taken atomic.Int64
	readOn := func(reader int) {
		own := options
		own.Allowance = parts[reader]
		for i := int(taken.Add(1)) - 1; i < documents; i = int(taken.Add(1)) - 1 {
			if errs[i] = work(i, own); errs[i] != nil {
				taken.Add(int64(documents)) // The documents before it are all taken, and no others need be.
			}
			runtime.Gosched() // With every core busy, a small request would wait out a time slice of 10 ms.
		}
	}
	if len(parts) == 1 {
		readOn(0)
	} else {
		inGoroutines(len(parts), readOn)
	}
	for i, err := range errs {
		if err != nil {
			return fault.InItem(i, err)
		}
	}
	return nil
}
