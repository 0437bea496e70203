package budget

import (
	"time"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

// A PDF, Word or Excel file of a few kilobytes can hold millions of characters, or take a minute. So work is admitted
// by its bytes as sent, and reads only as much as that admission covers. If it needs more, it gives its share back and
// begins again as a larger document. No work waits for a share while it holds another, so none can block another.
const (
	// SlowBytes is the size from which PDFs may take their full time. Its cost lets few run at once, which
	// leaves one of the PDF reader's sandboxes free for quick ones.
	SlowBytes = 4 << 20
	mostBytes = 80 << 20 // any one file fits
	quickTime = time.Second
)

var errUnpacksTooLarge = fault.New(fault.TooLarge,
	"the PDF, Word and Excel files hold more than %d MiB of text together; send fewer at once", mostBytes>>20)

// Grow calls try with the bytes to be admitted by, and the allowance to read with. While try fails
// for lack of allowance, it is called again with more. So try must change nothing before it has read all.
func Grow(bytes int, try func(bytes int, allowance *read.Allowance) error) error {
	for {
		allowance := &read.Allowance{Bytes: covered(bytes)}
		if bytes < SlowBytes {
			allowance.Time = quickTime
		}
		err := try(bytes, allowance)
		switch {
		case err == nil || !allowance.Exceeded():
			return err
		case bytes >= mostBytes:
			return errUnpacksTooLarge
		}
		bytes = nextSize(covered(bytes))
	}
}

// covered returns the size of the largest document that is admitted just as one of so many bytes is.
func covered(bytes int) int {
	if bytes <= SmallBytes {
		return SmallBytes
	}
	return max(bytes, LargeBytes)
}

func nextSize(bytes int) int {
	for _, size := range []int{LargeBytes, SlowBytes} {
		if size > bytes {
			return size
		}
	}
	return mostBytes
}
