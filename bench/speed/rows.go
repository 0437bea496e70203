package main

import (
	"fmt"
	"sync"

	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

// tables lists what is measured, in order.
func (b *bench) tables() []table {
	unary := sync.OnceValue(b.unaryCalls)
	long := sync.OnceValues(func() (*server, cost) {
		s := b.newServer()
		return s, s.teach(b.seminars.longTrainingSet(20_000))
	})
	return []table{
		{"peers", b.peerRows()},
		{"extraction", b.extractionRows(unary)},
		{"starters", b.starterRows()},
		{"learning", b.learningRows()},
		{"memory", b.memoryRows()},
		{"floors", b.floorRows(unary)},
		{"growth", b.growthRows(long)},
		{"uses", b.useRows()},
		{"page", b.pageRows()},
		{"delivery", b.deliveryRows()},
		{"models", b.modelRows(long)},
		{"inputs", b.inputRows()},
		{"search", b.searchRows()},
	}
}

func (b *bench) peerRows() []*row {
	return []*row{
		newRow("CRFsuite, engine only (C)", func() figure { return rate(1 / b.crfsuite().EngineOnly) }),
		newRow("CRFsuite, from text", func() figure { return rate(1 / b.crfsuite().FromText) }),
		newRow("CRFsuite, training", func() figure { return duration(b.crfsuite().Training) }),
		newRow("Vowpal Wabbit, one update", func() figure { return duration(b.vw().Correction) }),
	}
}

// unitC is CRFsuite's engine-only rate, as the tables name it.
const unitC = "C"

func (b *bench) inC(f figure) figure { return f.against(b.crfsuite().EngineOnly, unitC) }

func (b *bench) extractionRows(unary func() calls) []*row {
	warm := sync.OnceValue(func() float64 { return b.warmExtraction(b.seminars.trainingSet(), rounds) })
	overEmpty := func(seconds float64) figure {
		f := duration(seconds)
		f.ratio, f.peer = (seconds-unary().empty)/warm(), "× the extraction, over an empty call"
		return f
	}
	rows := []*row{
		newRow("One core, warm", func() figure { return b.inC(rate(warm())) }),
		newRow("One core, first pass", func() figure { return b.inC(rate(b.firstPass())) }),
		newRow("One core, unseen words without end", func() figure { return b.inC(rate(b.endlessFirstPass())) }),
		newRow("One core, recipe `tie`", func() figure {
			c := b.seminars.trainingSet()
			c.settings.Recipe = "tie"
			return rate(b.warmExtraction(c, 1)).against(b.crfsuite().FromText, "× CRFsuite from text")
		}),
		newRow("Two cores, warm", func() figure {
			one, two := b.oneAndTwoCores()
			return two.rate().against(1/one.wall, "× one core")
		}),
	}
	for _, text := range []struct {
		name  string
		words wording
	}{{"repeats", repeated}, {"unseen", unseen}} {
		stream := sync.OnceValues(func() (cost, cost) { return b.calmAndCorrected(text.words) })
		rows = append(rows,
			newRow("Stream by `submit`, "+text.name, func() figure {
				calm, _ := stream()
				return b.inC(calm.rate())
			}),
			newRow("Stream with 50 corrections a second, "+text.name, func() figure {
				calm, corrected := stream()
				return corrected.rate().against(1/calm.wall, "× without")
			}),
			newRow("gRPC streaming, "+text.name, func() figure {
				return b.inC(b.throughput(byStreaming, flood, text.words).rate())
			}))
	}
	return append(rows,
		newRow("Stream by plain NATS messages", func() figure {
			return b.inC(b.throughput(byPublishing, flood/10, repeated).rate())
		}),
		newRow("Stream by NATS messages in atomic batches", func() figure {
			return b.inC(b.throughput(byPublishingBatches, flood, repeated).rate())
		}),
		newRow("gRPC unary, median", func() figure { return overEmpty(unary().whole) }),
		newRow("gRPC unary with `omit_document`, median", func() figure { return overEmpty(unary().bare) }),
	)
}

func (b *bench) learningRows() []*row {
	const update = "× Vowpal Wabbit's update"
	teachingAndPublishing := sync.OnceValues(b.teachingAndPublishing)
	return []*row{
		newRow("Learning one correction", func() figure {
			return duration(b.oneCorrection()).against(b.vw().Correction, update)
		}),
		newRow("One correction until on disk and live, median", func() figure {
			return duration(b.correctionUntilLive()).against(b.vw().Correction, update)
		}),
		newRow("`teach` of 243 seminars until on disk and live", func() figure {
			teaching, _ := teachingAndPublishing()
			return teaching.duration().against(b.crfsuite().Training, "× CRFsuite's training")
		}),
		newRow("The same as corrections over NATS", func() figure {
			teaching, publishing := teachingAndPublishing()
			return publishing.duration().against(teaching.wall, "× `teach`")
		}),
	}
}

func (b *bench) memoryRows() []*row {
	footprint := sync.OnceValue(b.footprint)
	return []*row{
		newRow("From start until the first result", func() figure { return duration(footprint().ready) }),
		newRow("The model's tables", func() figure { return size(footprint().tables) }),
		newRow("The process, idle", func() figure { return size(footprint().idle) }),
		newRow("The process, at its peak under load", func() figure { return size(footprint().peak) }),
	}
}

func (b *bench) floorRows(unary func() calls) []*row {
	each := func(work func(string)) func() figure {
		return func() figure { return duration(b.warm(5*rounds, work)) }
	}
	return []*row{
		newRow("Scanning a seminar's bytes", each(wordCounter())),
		newRow("Its content hash", each(func(text string) { document.Hash(text) })),
		newRow("Reading its layout", each(func(text string) { must(read.Plain(text)) })),
		newRow("An empty gRPC call, median", func() figure { return duration(unary().empty) }),
		newRow("One sync of the disk, median", func() figure { return duration(b.oneSync()) }),
		newRow("An empty pipeline: stream", func() figure { return b.emptyPipeline(bySubmit, flood).rate() }),
		newRow("An empty pipeline: plain NATS messages", func() figure { return b.emptyPipeline(byPublishing, flood/10).rate() }),
		newRow("An empty pipeline: gRPC streaming", func() figure { return b.emptyPipeline(byStreaming, flood).rate() }),
	}
}

// growthRows takes the server of a model with 20,000 corrections, and the cost of teaching it.
func (b *bench) growthRows(long func() (*server, cost)) []*row {
	withSlots := func(slots int) float64 { return b.warmExtraction(b.seminars.wideTrainingSet(slots), rounds/4) }
	four := sync.OnceValue(func() float64 { return withSlots(4) })
	rows := []*row{
		newRow("Extraction with 16 slots", func() figure {
			return duration(withSlots(16)).against(four(), "× 4 slots")
		}),
		newRow("Extraction with 64 slots", func() figure {
			return duration(withSlots(64)).against(four(), "× 4 slots")
		}),
	}
	for _, bytes := range []int{2_000, 500_000} {
		rows = append(rows, newRow("Extraction from a text of "+formatSize(float64(10*bytes)), func() figure {
			small, large := b.tenTimesTheDocument(bytes)
			return duration(large.cpu).against(small.cpu, "× "+formatSize(float64(bytes)))
		}))
	}
	return append(rows,
		newRow("`teach` of 20,000 corrections", func() figure {
			short := b.teaching(b.seminars.longTrainingSet(2_000))
			_, teaching := long()
			return teaching.duration().against(short.wall, "× 2,000")
		}),
		newRow("From start until the first result, with 20,000", func() figure {
			s, _ := long()
			return s.restart().duration()
		}),
		newRow("Undo of a recent one of 20,000", func() figure {
			s, teaching := long()
			return s.undo().duration().against(teaching.wall, "× teaching them")
		}),
	)
}

// modelRows is a grid of each interface with each kind of model.
func (b *bench) modelRows(long func() (*server, cost)) (rows []*row) {
	const documents = 1_500
	wide := func(slots int) func() *server {
		return sync.OnceValue(func() *server {
			s := b.newServer()
			s.teach(b.seminars.wideTrainingSet(slots))
			return s
		})
	}
	plain := wide(4)
	const rowsOfTheUsualModel = 3
	for i, m := range []struct {
		name      string
		server    func() *server
		words     wording
		corrected bool
	}{
		{"4 slots, 243 corrections, repeats", plain, repeated, false},
		{"4 slots, 243 corrections", plain, unseen, false},
		{"4 slots, 50 corrections a second", plain, unseen, true},
		{"4 slots, 20,000 corrections", func() *server { s, _ := long(); return s }, unseen, false},
		{"16 slots, 243 corrections", wide(16), unseen, false},
		{"64 slots, 243 corrections", wide(64), unseen, false},
	} {
		for _, e := range entrances {
			if i < rowsOfTheUsualModel && (e.name == "stream" || e.name == "gRPC streaming") {
				continue // The table of extraction has these.
			}
			send := e.send
			if m.corrected {
				send = whileCorrecting(send)
			}
			rows = append(rows, &row{name: m.name, column: e.name, measure: func() figure {
				return b.typical(func() cost { return send(m.server(), b.seminars.inputs(documents, m.words)) }).rate()
			}})
		}
	}
	return rows
}

// inputRows is a grid of each interface with each format and size.
func (b *bench) inputRows() (rows []*row) {
	const bytesInRun, mostInputs = 1_000_000, 500
	server := sync.OnceValue(b.seminarServer)
	for _, f := range formats {
		for _, bytes := range []int{100, 2_000, 200_000, 5_000_000} {
			count := min(max(bytesInRun/bytes, 1), mostInputs)
			for _, e := range entrances {
				send := func() cost { return e.send(server(), b.seminars.inputsOf(f, bytes, count)) }
				rows = append(rows, &row{
					name:    fmt.Sprintf("%s, %s", f.name, formatSize(float64(bytes))),
					column:  e.name,
					measure: func() figure { return b.typical(send).duration() },
				})
			}
		}
	}
	return rows
}
