package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/thresh-ie/thresh/pkg/learn/evaluate"
)

// experiments lists what is measured. Every figure is in percent, or in points of it, unless
// its name says otherwise.
func experiments() []experiment {
	return []experiment{
		{"seminars", seminars},
		{"seminars from an empty model", seminarsOnline},
		{"seminars by the review queue", reviewQueue},
		{"conll03", conll03},
		{"acquisitions", acquisitions},
	}
}

func seminars(ctx context.Context, b *bench) ([]figure, error) {
	bySpan, err := b.onSeminars(ctx, func(t *evaluate.Trial) { t.Curve = []int{10, 25, 50} })
	if err != nil {
		return nil, err
	}
	byValue, err := b.onSeminars(ctx, func(t *evaluate.Trial) {
		t.Train = slices.Clone(t.Train)
		for i := range t.Train {
			t.Train[i] = t.Train[i].ByValue()
		}
	})
	if err != nil {
		return nil, err
	}
	figures := []figure{
		{name: "one answer", value: 100 * bySpan.OneAnswer.WeightedF1, least: 93.5},
		{name: "all occurrences, macro", value: 100 * bySpan.AllOccurrences.MacroF1, least: 90.5},
		{name: "calibration error", value: 100 * bySpan.CalibrationError, most: 3},
		{name: "one answer, lost by teaching by value", value: 100 * (bySpan.OneAnswer.WeightedF1 - byValue.OneAnswer.WeightedF1), most: 1},
	}
	for _, point := range bySpan.Curve {
		figures = append(figures, figure{name: fmt.Sprintf("one answer after %d documents", point.Learned), value: 100 * point.F1})
	}
	return figures, nil
}

func seminarsOnline(ctx context.Context, b *bench) ([]figure, error) {
	report, err := b.onSeminars(ctx, func(t *evaluate.Trial) { t.Train, t.Test, t.Online = nil, slices.Concat(t.Train, t.Test), true })
	return []figure{
		{name: "each scored and then learned, one answer", value: 100 * report.OneAnswer.WeightedF1, least: 91},
		{name: "calibration error", value: 100 * report.CalibrationError, most: 3},
	}, err
}

func conll03(ctx context.Context, b *bench) ([]figure, error) {
	report, err := b.onCorpus(ctx, "conll03", "test")
	if err != nil {
		return nil, err
	}
	return []figure{
		{name: "micro", value: 100 * report.AllOccurrences.MicroF1, least: 87},
		{name: "calibration error", value: 100 * report.CalibrationError, most: 3},
	}, nil
}

func acquisitions(ctx context.Context, b *bench) ([]figure, error) {
	report, err := b.onCorpus(ctx, "acquisitions", "test")
	return []figure{{name: "taught by value, one answer", value: 100 * report.OneAnswer.WeightedF1, least: 58}}, err
}
