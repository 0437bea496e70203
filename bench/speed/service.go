package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/wire"
)

// This file measures a server. Each experiment has a new one, unless it is a method of one.

const (
	flood                = 10_000 // documents in a run that measures a rate
	correctionsPerSecond = 50
	mostWaiting          = 200 // corrections that are not yet live; a server takes 256 calls at once
)

// throughput returns the cost of each seminar in a flood.
func (b *bench) throughput(send entrance, documents int, words wording) cost {
	s := b.seminarServer()
	defer s.close()
	send(s, b.seminars.inputs(len(b.seminars.test), words))
	return b.typical(func() cost { return send(s, b.seminars.inputs(documents, words)) })
}

// emptyPipeline is throughput with an untaught model of the recipe `tie`, which does not look at a document.
func (b *bench) emptyPipeline(send entrance, documents int) cost {
	s := b.newServer()
	defer s.close()
	must(s.model.Create(b.ctx, &threshv1.Settings{Recipe: "tie", Slots: []*threshv1.Slot{{Name: "speaker"}}}))
	return b.typical(func() cost { return send(s, b.seminars.inputs(documents, repeated)) })
}

// calmAndCorrected returns the cost of each seminar on the stream, without corrections and with them.
func (b *bench) calmAndCorrected(words wording) (calm, corrected cost) {
	s := b.seminarServer()
	defer s.close()
	by := func(send entrance) func() cost {
		return func() cost { return send(s, b.seminars.inputs(flood, words)) }
	}
	return b.inTurns(by(bySubmit), by(whileCorrecting(bySubmit)))
}

// whileCorrecting adds corrections at a steady rate, each in a call of its own. They are
// copies of test seminars, so the model still makes mistakes on them, and its weights change.
func whileCorrecting(send entrance) entrance {
	return func(s *server, w workload) cost {
		corrections := s.bench.seminars.copies(s.bench.seminars.test, 60*correctionsPerSecond, unseen)
		sending, stop := context.WithCancel(s.bench.ctx)
		defer stop()
		var group errgroup.Group
		group.SetLimit(mostWaiting)
		skipped := 0
		group.Go(func() error {
			began := time.Now()
			for i, correction := range corrections {
				select {
				case <-sending.Done():
					return nil
				case <-time.After(time.Until(began.Add(time.Duration(i) * time.Second / correctionsPerSecond))):
				}
				if !group.TryGo(func() error {
					_, err := s.model.Teach(s.bench.ctx, correction)
					return err
				}) {
					skipped++
				}
			}
			return errors.New("a run outlasted its corrections")
		})
		c := send(s, w)
		stop()
		check(group.Wait())
		if skipped > 0 {
			check(fmt.Errorf("the server fell %d corrections behind, so the figure would mean nothing: is the machine busy?",
				mostWaiting+skipped))
		}
		s.awaitRefresh()
		return c
	}
}

// awaitRefresh waits until stored results follow the corrections, so that the next run counts only its own.
func (s *server) awaitRefresh() {
	for {
		model := must(s.model.Get(s.bench.ctx))
		if model.GetLiveVersion() == model.GetVersion() && model.GetOutdatedResults() == 0 {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// calls is the median seconds of a unary call: one that does nothing, an extraction, and one
// that leaves the document out of its reply.
type calls struct{ empty, whole, bare float64 }

func (b *bench) unaryCalls() calls {
	s := b.seminarServer()
	defer s.close()
	whole, bare := s.model, s.model
	bare.OmitDocument = true
	var times [3][]float64
	for range max(b.options.runs, 1) {
		inputs := b.seminars.inputs(4*len(b.seminars.test), repeated).inputs
		for kind, call := range []func(*threshv1.Input){
			func(*threshv1.Input) { check(s.client.Ping(b.ctx)) },
			func(input *threshv1.Input) { must(whole.Extract(b.ctx, input)) },
			func(input *threshv1.Input) { must(bare.Extract(b.ctx, input)) },
		} {
			for _, input := range inputs {
				times[kind] = append(times[kind], latency(func() { call(input) }))
			}
		}
	}
	return calls{median(times[0]), median(times[1]), median(times[2])}
}

// correctionUntilLive returns the median seconds of a call that waits for its one correction.
func (b *bench) correctionUntilLive() float64 {
	s := b.seminarServer()
	defer s.close()
	var times []float64
	for _, c := range b.seminars.test {
		times = append(times, latency(func() { must(s.model.Teach(b.ctx, c)) }))
	}
	return median(times)
}

// teaching returns the cost of `thresh teach` on a new server.
func (b *bench) teaching(c trainingSet) cost {
	return b.typical(b.onNewServer((*server).teach, c))
}

// teachingAndPublishing returns the cost of the training half by `thresh teach`, and by NATS.
func (b *bench) teachingAndPublishing() (teaching, publishing cost) {
	c := b.seminars.trainingSet()
	return b.inTurns(b.onNewServer((*server).teach, c), b.onNewServer((*server).teachByPublishing, c))
}

func (b *bench) onNewServer(teach func(*server, trainingSet) cost, c trainingSet) func() cost {
	return func() cost {
		s := b.newServer()
		defer s.close()
		return teach(s, c)
	}
}

// teachByPublishing is teach for a NATS client that pipelines single messages. It ends when all are live.
func (s *server) teachByPublishing(c trainingSet) cost {
	created := must(s.model.Create(s.bench.ctx, c.settings)).GetVersion()
	return timed(1, func() {
		s.publish("thresh.corrections."+modelName, len(c.corrections), func(i int) []byte {
			return wire.AppendJSON(nil, c.corrections[i])
		})
		for began := time.Now(); must(s.model.Get(s.bench.ctx)).GetLiveVersion() < created+uint64(len(c.corrections)); {
			if time.Since(began) > patience {
				check(errors.New("some corrections did not become live"))
			}
			time.Sleep(5 * time.Millisecond)
		}
	}, s)
}

// restart returns the cost from starting the process again until it has extracted.
func (s *server) restart() cost {
	version := must(s.model.Get(s.bench.ctx)).GetVersion()
	return s.bench.typical(func() cost {
		s.halt()
		return cost{wall: latency(func() {
			s.start()
			m := s.model
			m.MinVersion = version
			must(m.Extract(s.bench.ctx, s.bench.seminars.inputs(1, repeated).inputs[0]))
		})}
	})
}

// undo returns the cost of taking back the tenth last of the model's corrections, until that is live.
func (s *server) undo() cost {
	return s.bench.typical(func() cost {
		receipts := must(s.model.Teach(s.bench.ctx, s.bench.seminars.copies(s.bench.seminars.test, 10, unseen)...))
		request := &threshv1.UndoRequest{Model: modelName, CorrectionId: receipts[0].GetCorrectionId(), Wait: true}
		return timed(1, func() { must(s.client.API.Undo(s.bench.ctx, request)) }, s)
	})
}

// footprint is what serving the seminar model takes, in seconds and bytes.
type footprint struct{ ready, tables, idle, peak float64 }

func (b *bench) footprint() (f footprint) {
	s := b.seminarServer()
	defer s.close()
	f.ready = s.restart().wall
	f.tables = float64(must(s.model.Get(b.ctx)).GetTableBytes())
	time.Sleep(time.Second)
	f.idle, _ = memoryOf(s.pid())
	for _, send := range []entrance{bySubmit, whileCorrecting(bySubmit), byStreaming} {
		send(s, b.seminars.inputs(flood, unseen))
	}
	_, f.peak = memoryOf(s.pid())
	return f
}

// oneSync returns the median seconds that the disk takes to append a seminar durably.
func (b *bench) oneSync() float64 {
	file := must(os.CreateTemp(b.folder, "sync-"))
	defer file.Close()
	var times []float64
	for _, c := range b.seminars.test {
		times = append(times, latency(func() {
			must(file.WriteString(c.GetText()))
			check(file.Sync())
		}))
	}
	return median(times)
}
