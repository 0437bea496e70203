package main

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/wire"
)

// An entrance sends a workload through one of the server's interfaces, checks that every result
// came, and returns the cost of each input. Results hold their documents, as they do by default.
type entrance func(s *server, w workload) cost

var entrances = []struct {
	name string
	send entrance
}{
	{"stream", bySubmit}, {"gRPC streaming", byStreaming}, {"gRPC unary", byUnary}, {"REST", byREST},
	{"`thresh extract`", byCommand},
}

// bySubmit runs `thresh submit`, and ends when the last result is on disk.
func bySubmit(s *server, w workload) cost {
	path := s.store(w)
	defer os.RemoveAll(path)
	return s.throughStream(w, func() { s.call(io.Discard, "submit", modelName, path) })
}

// byPublishing is bySubmit for a NATS client that pipelines single messages.
func byPublishing(s *server, w workload) cost {
	return s.throughStream(w, func() {
		s.publish("thresh.documents."+modelName, len(w.inputs), func(i int) []byte { return []byte(w.inputs[i].GetText()) })
	})
}

// byPublishingBatches is bySubmit for a NATS client that uses JetStream's atomic batches.
func byPublishingBatches(s *server, w workload) cost {
	const batchMessages = 500
	return s.throughStream(w, func() {
		for inputs := range slices.Chunk(w.inputs, batchMessages) {
			batch := make([]*nats.Msg, len(inputs))
			for i, input := range inputs {
				batch[i] = &nats.Msg{Subject: "thresh.documents." + modelName, Data: []byte(input.GetText())}
			}
			must(jetstreamext.PublishMsgBatch(s.bench.ctx, s.js, batch, jetstreamext.BatchFlowControl{}))
		}
	})
}

// publish sends messages without waiting for each, and returns when all are acknowledged.
func (s *server) publish(subject string, count int, body func(i int) []byte) {
	const window = 256
	pending := make([]jetstream.PubAckFuture, count)
	for i := range count + window {
		if i < count {
			pending[i] = must(s.js.PublishAsync(subject, body(i)))
		}
		if i >= window {
			select {
			case <-pending[i-window].Ok():
			case err := <-pending[i-window].Err():
				check(err)
			case <-s.bench.ctx.Done():
				check(s.bench.ctx.Err())
			}
		}
	}
}

// patience is how long a run waits for a server that makes no progress.
const patience = time.Minute

func (s *server) throughStream(w workload, send func()) cost {
	stream := must(s.js.Stream(s.bench.ctx, "RESULTS"))
	before := stream.CachedInfo().State.NumSubjects // A result that is refreshed meanwhile adds no subject.
	return s.timedResults(w, func() (stored int) {
		send()
		for progress := time.Now(); stored < w.results && time.Since(progress) < patience; {
			time.Sleep(2 * time.Millisecond)
			if now := int(must(stream.Info(s.bench.ctx)).State.NumSubjects - before); now > stored {
				stored, progress = now, time.Now()
			}
		}
		return stored
	})
}

func byStreaming(s *server, w workload) cost {
	return s.timedResults(w, func() (results int) {
		for _, err := range s.model.ExtractAll(s.bench.ctx, w.placed()) {
			check(err)
			results++
		}
		return results
	})
}

// byUnary has one caller, as byREST does.
func byUnary(s *server, w workload) cost {
	return s.timedResults(w, func() (results int) {
		for _, input := range w.inputs {
			results += len(must(s.model.Extract(s.bench.ctx, input)))
		}
		return results
	})
}

// byREST reads each reply, and does not parse it.
func byREST(s *server, w workload) cost {
	var reply bytes.Buffer
	return s.timedResults(w, func() (results int) {
		for _, input := range w.inputs {
			body, contentType := input.GetContent(), input.GetContentType()
			if body == nil {
				body, contentType = wire.AppendJSON(nil, input), "application/json"
			}
			s.post("/v1/models/"+modelName+"/extract", contentType, body, &reply)
			results += bytes.Count(reply.Bytes(), []byte(`"content_hash":`))
		}
		return results
	})
}

func (s *server) post(path, contentType string, body []byte, reply *bytes.Buffer) {
	request := must(http.NewRequestWithContext(s.bench.ctx, http.MethodPost, s.addresses.HTTP+path,
		bytes.NewReader(body)))
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	reply.Reset()
	must(reply.ReadFrom(response.Body))
	if response.StatusCode != http.StatusOK {
		check(fmt.Errorf("%s: %s: %s", path, response.Status, reply))
	}
}

// byCommand runs `thresh extract` once for all of the inputs.
func byCommand(s *server, w workload) cost {
	path := s.store(w)
	defer os.RemoveAll(path)
	return s.timedResults(w, func() int {
		var lines lineCounter
		s.call(&lines, "extract", modelName, path)
		return int(lines)
	})
}

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, []byte{'\n'}))
	return len(data), nil
}

// timedResults times work, which counts the results that it got.
func (s *server) timedResults(w workload, work func() int) cost {
	return timed(len(w.inputs), func() {
		if got := work(); got != w.results {
			check(fmt.Errorf("%d inputs gave %d results, and not %d", len(w.inputs), got, w.results))
		}
	}, s)
}

// store writes inputs that have file names as a folder, and others as one JSON Lines file.
func (s *server) store(w workload) (path string) {
	if w.inputs[0].GetFilename() == "" {
		return writeLines(s.bench.folder, w.inputs)
	}
	path = must(os.MkdirTemp(s.bench.folder, "inputs-"))
	for _, input := range w.inputs {
		check(os.WriteFile(filepath.Join(path, input.GetFilename()), input.GetContent(), 0o600))
	}
	return path
}

func (w workload) placed() iter.Seq2[string, *threshv1.Input] {
	return func(yield func(string, *threshv1.Input) bool) {
		for _, input := range w.inputs {
			if !yield(input.GetId(), input) {
				return
			}
		}
	}
}
