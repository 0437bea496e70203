package budget

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thresh-ie/thresh/internal/wordtest"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

// readBatch reads a batch of so many bytes as a gateway does, and returns the sizes that it was admitted by.
func readBatch(t *testing.T, bytes, documents int, work func(int, read.Options) error) (sizes []int, err error) {
	err = Grow(bytes, func(bytes int, allowance *read.Allowance) error {
		sizes = append(sizes, bytes)
		return ReadEach(WithAllowance(t.Context(), allowance), documents, read.Options{}, work)
	})
	return sizes, err
}

func TestABatchIsReadOnSeveralCoresWithinOneAllowance(t *testing.T) {
	atOnce := readers(LargeBytes)
	var together sync.WaitGroup
	together.Add(atOnce)
	var calls, allowed atomic.Int64
	_, err := readBatch(t, LargeBytes, 100, func(i int, options read.Options) error {
		calls.Add(1)
		if i < atOnce {
			allowed.Add(int64(options.Allowance.Bytes))
			together.Done()
			together.Wait()
		}
		return nil
	})
	if err != nil || calls.Load() != 100 || allowed.Load() > LargeBytes {
		t.Errorf("%d documents were read within %d bytes: %v", calls.Load(), allowed.Load(), err)
	}
}

func TestABatchGrowsOnlyIfItsDocumentsExceedTheWholeAllowance(t *testing.T) {
	for text, admissions := range map[int]int{SmallBytes * 2 / 3: 1, SmallBytes * 2: 2} {
		files := [][]byte{wordtest.New(t, "Desk lamp"), wordtest.New(t, strings.Repeat("L", text))}
		sizes, err := readBatch(t, 1000, len(files), func(i int, options read.Options) error {
			_, err := read.Read(read.Source{Content: files[i]}, options)
			return err
		})
		if err != nil || len(sizes) != admissions {
			t.Errorf("a batch with a text of %d bytes was admitted as %v, and gave %v", text, sizes, err)
		}
	}
}

func TestABatchFailsWithItsFirstBadDocument(t *testing.T) {
	errBad := fault.New(fault.BadDocument, "bad")
	for range 100 {
		_, err := readBatch(t, 1000, 50, func(i int, _ read.Options) error {
			if i >= 7 {
				return errBad
			}
			return nil
		})
		if index, _ := fault.ItemOf(err); !errors.Is(err, errBad) || index != 7 {
			t.Fatalf("the document %d is blamed: %v", index, err)
		}
	}
}

func TestAPanicInReadingReachesTheCaller(t *testing.T) {
	defer func() {
		if cause, _ := recover().(Panic); cause.Value != "a reader's fault" || !strings.Contains(string(cause.Stack), t.Name()) {
			t.Errorf("the caller recovered %v, with the stack\n%s", cause.Value, cause.Stack)
		}
	}()
	_, _ = readBatch(t, 1000, 4, func(int, read.Options) error { panic("a reader's fault") })
}
