package budget

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

type allowanceKey struct{}

// WithAllowance returns a context for one call of [ReadEach], which reads a whole batch within the allowance.
func WithAllowance(ctx context.Context, allowance *read.Allowance) context.Context {
	return context.WithValue(ctx, allowanceKey{}, allowance)
}

// readers returns how many documents are read at once, in a batch that counts as so many bytes.
func readers(bytes int) int {
	const most = 3 // one fewer than the PDF reader has sandboxes
	if bytes >= SlowBytes {
		return 1 // Its PDFs may take their full time, and must not hold several sandboxes for so long.
	}
	return min(runtime.GOMAXPROCS(0), most)
}

// ReadEach calls work for each document of a batch, several at once, with an allowance in the options. It returns
// the error of the first document that failed, with its index.
//
// The readers get equal parts of the context's allowance. If a part proves too small, one reader begins
// again with the whole. So work may be called twice for a document.
func ReadEach(ctx context.Context, documents int, options read.Options, work func(i int, options read.Options) error) error {
	whole, _ := ctx.Value(allowanceKey{}).(*read.Allowance)
	atOnce := 1
	if whole != nil {
		atOnce = min(readers(whole.Bytes), documents)
	}
	if atOnce > 1 {
		parts := make([]*read.Allowance, atOnce)
		for i := range parts {
			parts[i] = &read.Allowance{Bytes: whole.Bytes / atOnce, Time: whole.Time}
		}
		if err := readWith(parts, documents, options, work); !slices.ContainsFunc(parts, (*read.Allowance).Exceeded) {
			return err
		}
	}
	return readWith([]*read.Allowance{whole}, documents, options, work)
}

// readWith has one reader for each allowance. Each takes the next document that no other has taken.
func readWith(allowances []*read.Allowance, documents int, options read.Options, work func(int, read.Options) error) error {
	errs := make([]error, documents)
	var taken atomic.Int64
	inGoroutines(len(allowances), func(reader int) {
		own := options
		own.Allowance = allowances[reader]
		for i := int(taken.Add(1)) - 1; i < documents; i = int(taken.Add(1)) - 1 {
			errs[i] = work(i, own)
			if errs[i] != nil {
				taken.Add(int64(documents)) // Hand out no more. The earlier ones are taken, so the first error is found.
			}
		}
	})
	for i, err := range errs {
		if err != nil {
			return fault.InItem(i, err)
		}
	}
	return nil
}
