package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/shared"
	"github.com/thresh-ie/thresh/pkg/corpus"
	"github.com/thresh-ie/thresh/pkg/learn/evaluate"
	"github.com/thresh-ie/thresh/pkg/learn/verdict"
)

// seminarsTrained is how many seminars of each order are taught. The rest are the test.
const seminarsTrained = 243

// bench is what the flags chose.
type bench struct {
	orders int
	recipe string
}

// load reads a corpus, and returns the settings of a model with its slots.
func (b *bench) load(file string) (*threshv1.Settings, []evaluate.Sample, error) {
	path, err := shared.Find("data", file)
	if err != nil {
		return nil, nil, err
	}
	in, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer in.Close()
	var records []corpus.Record
	slots := map[string]bool{}
	for record, err := range corpus.Corrections(in, file) {
		if err != nil {
			return nil, nil, err
		}
		records = append(records, record)
		for _, name := range verdict.Slots(record.Correction) {
			slots[name] = true
		}
	}
	settings := &threshv1.Settings{Recipe: b.recipe}
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		settings.Slots = append(settings.Slots, &threshv1.Slot{Name: name})
	}
	samples := make([]evaluate.Sample, len(records))
	for i, record := range records {
		if samples[i], err = evaluate.NewSample(settings, record.Correction, record.Alternatives); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", record.Place, err)
		}
	}
	return settings, samples, nil
}

// seminars returns a trial for each order.
func (b *bench) seminars() ([]evaluate.Trial, error) {
	settings, samples, err := b.load("seminars.jsonl")
	if err != nil {
		return nil, err
	}
	path, err := shared.Find("data", "seminars.orders.json")
	if err != nil {
		return nil, err
	}
	ordersJSON, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	orders, err := evaluate.Ordered(samples, ordersJSON)
	var trials []evaluate.Trial
	for _, order := range orders[:min(max(b.orders, 1), len(orders))] {
		trials = append(trials, evaluate.Trial{Settings: settings, Train: order[:seminarsTrained:seminarsTrained], Test: order[seminarsTrained:]})
	}
	return trials, err
}

// onSeminars returns the mean over the orders, of trials that `vary` has changed.
func (b *bench) onSeminars(ctx context.Context, vary func(*evaluate.Trial)) (evaluate.Report, error) {
	trials, err := b.seminars()
	if err != nil {
		return evaluate.Report{}, err
	}
	reports := make([]evaluate.Report, len(trials))
	for i, trial := range trials {
		vary(&trial)
		if reports[i], err = trial.Run(ctx); err != nil {
			return evaluate.Report{}, err
		}
	}
	return evaluate.Summarize(reports), nil
}

// onCorpus teaches NAME.train.jsonl in its own order, and scores NAME.PART.jsonl.
func (b *bench) onCorpus(ctx context.Context, name, part string) (evaluate.Report, error) {
	settings, train, err := b.load(name + ".train.jsonl")
	if err != nil {
		return evaluate.Report{}, err
	}
	_, test, err := b.load(name + "." + part + ".jsonl")
	if err != nil {
		return evaluate.Report{}, err
	}
	return evaluate.Trial{Settings: settings, Train: train, Test: test}.Run(ctx)
}
