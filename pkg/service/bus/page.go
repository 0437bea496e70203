package bus

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/thresh-ie/thresh/pkg/fault"
)

const (
	pageMessages = 2048
	pageBytes    = 4 << 20 // passed by at most one message
)

// Stored is a message as a stream holds it.
type Stored struct {
	Sequence uint64
	Header   nats.Header
	Data     []byte
}

// Time is when the message was stored, by the server's clock.
func (s Stored) Time() time.Time {
	stored, _ := time.Parse(time.RFC3339Nano, s.Header.Get(jetstream.TimeStampHeaer))
	return stored
}

// ReadPage returns the next few megabytes of a subject's messages after a sequence, and whether
// more follow. It needs no consumer, so a fault leaves nothing to recover. In a cluster any
// replica may answer, and one that lags lacks the newest messages.
func (b *Bus) ReadPage(ctx context.Context, stream, subject string, after uint64) (page []Stored, more bool, err error) {
	request, _ := json.Marshal(map[string]any{"seq": after + 1, "next_by_subj": subject, "batch": pageMessages, "max_bytes": pageBytes})
	replies, err := b.Conn.SubscribeSync(b.Conn.NewInbox())
	if err != nil {
		return nil, false, Classify(err)
	}
	defer replies.Unsubscribe() //nolint:errcheck // it fails only with the connection
	if err := b.Conn.PublishRequest("$JS.API.DIRECT.GET."+stream, replies.Subject, request); err != nil {
		return nil, false, Classify(err)
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	for previous := uint64(0); ; {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil && len(page) > 0 { // on a slow link, a shorter page is still progress
			return page, true, nil
		} else if err != nil {
			return nil, false, Classify(err)
		}
		switch status := reply.Header.Get("Status"); {
		case status == "404":
			return nil, false, nil
		case status != "" && status != "204":
			return nil, false, Classify(fmt.Errorf("status %s %s", status, reply.Header.Get("Description")))
		case HeaderNumber(reply.Header, jetstream.LastSequenceHeader) != previous:
			return nil, false, fault.New(fault.Unavailable, "a message of %s was lost on the way", stream)
		case status == "204":
			return page, HeaderNumber(reply.Header, "Nats-Num-Pending") > 0, nil
		}
		previous = HeaderNumber(reply.Header, jetstream.SequenceHeader)
		page = append(page, Stored{previous, reply.Header, reply.Data})
	}
}

// HeaderNumber returns a header's last value as a number, or zero. The server's own headers
// come after the publisher's.
func HeaderNumber(header nats.Header, name string) uint64 {
	values := header[name]
	if len(values) == 0 {
		return 0
	}
	number, _ := strconv.ParseUint(values[len(values)-1], 10, 64)
	return number
}
