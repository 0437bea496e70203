package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/net/html"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/bench/internal/corpora"
	"github.com/thresh-ie/thresh/internal/shared"
	"github.com/thresh-ie/thresh/internal/wire"
	"github.com/thresh-ie/thresh/pkg/corpus"
)

// This file measures the models that people have: young ones, and those of mail, web pages and PDFs.

// use is a model, and what it extracts from.
type use struct {
	taught trainingSet
	next   func() workload // the inputs of one run, under new ids
}

// useRows is a grid of each interface with each use.
func (b *bench) useRows() (rows []*row) {
	for _, u := range []struct {
		name string
		load func() use
	}{
		{"Seminars, 3 corrections", func() use { return b.seminarsAfter(3) }},
		{"Seminars, 10 corrections", func() use { return b.seminarsAfter(10) }},
		{"Seminars, 243 corrections", func() use { return b.seminarsAfter(corpora.SeminarsTrained) }},
		{"The inbox", inbox},
		{"Shop pages", shopPages},
		{"PDF invoices", invoices},
	} {
		load := sync.OnceValue(u.load)
		server := sync.OnceValue(func() *server {
			s := b.newServer()
			s.teach(load().taught)
			return s
		})
		rows = append(rows, &row{name: u.name, column: "one core", measure: func() figure {
			return rate(b.typical(b.fromBytes(load())).cpu)
		}})
		for _, e := range entrances {
			rows = append(rows, &row{name: u.name, column: e.name, measure: func() figure {
				return b.typical(func() cost { return e.send(server(), load().next()) }).rate()
			}})
		}
	}
	return rows
}

// pageRows sets a web page's whole extraction beside the parse that any extractor would need.
func (b *bench) pageRows() []*row {
	all := sync.OnceValue(func() map[string][]corpus.Record { return must(corpora.Sites()) })
	compare := func(sites ...string) figure {
		var parsing, extraction float64
		for _, site := range sites {
			pages := pagesOf(all()[site])
			parse := func(input *threshv1.Input) { must(html.Parse(bytes.NewReader(input.GetContent()))) }
			parsed, extracted := b.inTurns(func() cost { return eachOnOneCore(pages.next(), parse) }, b.fromBytes(pages))
			parsing, extraction = parsing+parsed.cpu/float64(len(sites)), extraction+extracted.cpu/float64(len(sites))
		}
		return duration(extraction).against(parsing, "× parsing it")
	}
	return []*row{
		newRow("A shop page", func() figure { return compare(shop) }),
		newRow("A page of any SWDE site", func() figure { return compare(slices.Sorted(maps.Keys(all()))...) }),
	}
}

// fromBytes teaches a model in this process, and returns a run that reads inputs and extracts from them.
func (b *bench) fromBytes(u use) func() cost {
	trainedModel, options := b.trainedModel(u.taught), wire.ReadOptions(u.taught.settings)
	return func() cost {
		return eachOnOneCore(u.next(), func(input *threshv1.Input) {
			for _, item := range must(wire.ReadInput(input, options)) {
				must(trainedModel.ExtractBare(b.ctx, item.Document))
			}
		})
	}
}

func eachOnOneCore(w workload, work func(*threshv1.Input)) cost {
	return timedOnOneCore(len(w.inputs), func() {
		for _, input := range w.inputs {
			work(input)
		}
	})
}

func (b *bench) seminarsAfter(corrections int) use {
	const documents = 1_000
	taught := b.seminars.trainingSet()
	taught.corrections = taught.corrections[:corrections]
	return use{taught, func() workload { return b.seminars.inputs(documents, unseen) }}
}

func inbox() use {
	const taught, tested = 120, 400
	mails := correctionsOf(must(corpora.Read(corpora.InboxFile)))
	settings := &threshv1.Settings{Slots: corpora.InboxSlots()}
	mails = mails[len(mails)-tested-taught:]
	return use{trainingSet{settings, mails[:taught]}, resending(mails[taught:], 2)}
}

// shop is the SWDE site of the shop pages.
const shop = "camera-beachaudio"

func shopPages() use { return pagesOf(must(corpora.Sites())[shop]) }

func pagesOf(site []corpus.Record) use {
	const taught = 3
	pages := correctionsOf(site)
	return use{trainingSet{corpora.Settings(site, ""), pages[:taught]}, resending(pages[taught:], 4)}
}

func invoices() use {
	var records []corpus.Record
	for _, invoice := range must(corpora.Decode[struct {
		ID, File string
		Values   map[string][]string
	}]("pdf/zugferd.jsonl")) {
		c := &threshv1.Correction{Id: invoice.ID, ContentType: "application/pdf", Values: map[string]*threshv1.Texts{}}
		c.Content = must(os.ReadFile(must(shared.Find("data", "pdf", invoice.File))))
		for _, slot := range []string{"number", "date", "seller", "total"} {
			if values, known := invoice.Values[slot]; known {
				c.Values[slot] = &threshv1.Texts{Texts: values}
			}
		}
		records = append(records, corpus.Record{Correction: c})
	}
	files, half := correctionsOf(records), len(records)/2
	return use{trainingSet{corpora.Settings(records, ""), files[:half]}, resending(files[half:], 2)}
}

func correctionsOf(records []corpus.Record) (corrections []*threshv1.Correction) {
	for _, record := range records {
		corrections = append(corrections, record.Correction)
	}
	return corrections
}

// resending makes workloads that each hold some labelled files so many times, without their labels.
func resending(files []*threshv1.Correction, times int) func() workload {
	made := 0
	return func() workload {
		w := workload{results: times * len(files)}
		for i := range w.results {
			file, id := files[i%len(files)], fmt.Sprint("file-", made)
			w.inputs = append(w.inputs, &threshv1.Input{Id: id, Content: file.GetContent(), ContentType: file.GetContentType()})
			made++
		}
		return w
	}
}
