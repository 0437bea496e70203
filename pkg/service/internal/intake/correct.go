package intake

import (
	"context"
	"maps"
	"slices"
	"strings"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/wire"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/learn/model"
	"github.com/thresh-ie/thresh/pkg/service/internal/budget"
	"github.com/thresh-ie/thresh/pkg/service/internal/results"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

// Correct logs corrections in their order, and returns when they are on disk. If one is refused, none is logged.
// Package refresh then publishes the results of their documents again.
func (in *Intake) Correct(
	ctx context.Context, name string, corrections []*threshv1.Correction, dryRun bool,
) (*threshv1.CorrectResponse, error) {
	settings, err := in.journal.Settings(ctx, name)
	if err != nil {
		return nil, err
	}
	resolved := make([]Resolved, len(corrections))
	err = budget.ReadEach(ctx, len(corrections), wire.ReadOptions(settings), func(i int, options read.Options) (err error) {
		resolved[i], err = in.Resolve(ctx, name, corrections[i], options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return in.Teach(ctx, name, resolved, dryRun)
}

// Resolved is a correction whose document has been found.
type Resolved struct {
	correction model.Correction
	revision   uint64 // of the stored result that gave the document, if one did
}

// ID returns the id of the corrected document.
func (r Resolved) ID() string { return r.correction.ID }

// Text returns the text of the corrected document.
func (r Resolved) Text() string { return r.correction.Document.Text }

// Resolve is the first half of Correct. It reads the document that a correction brings, or else takes the document
// of the stored result with its id.
func (in *Intake) Resolve(
	ctx context.Context, name string, c *threshv1.Correction, options read.Options,
) (Resolved, error) {
	if wire.HasDocument(c) {
		item, err := wire.ReadCorrection(c, options)
		if err != nil {
			return Resolved{}, err
		}
		return Resolved{correction: model.NewCorrection(item.ID, item.Document, c)}, nil
	}
	if c.GetId() == "" {
		return Resolved{}, fault.New(fault.BadCorrection,
			"the correction has no document: give its text, or the id of a stored result")
	}
	stored, err := in.results.Get(ctx, name, c.GetId())
	if fault.ReasonOf(err) == fault.NotFound {
		return Resolved{}, fault.New(fault.NotFound, "%w, and the correction has no text", err)
	} else if err != nil {
		return Resolved{}, err
	}
	correction, err := model.NewCorrectionOfResult(c, stored)
	return Resolved{correction: correction, revision: stored.GetRevision()}, err
}

// Teach is the second half of Correct.
func (in *Intake) Teach(
	ctx context.Context, name string, resolved []Resolved, dryRun bool,
) (*threshv1.CorrectResponse, error) {
	corrections := make([]model.Correction, len(resolved))
	copied := map[string]results.Origin{} // the documents that were taken from stored results
	for i, r := range resolved {
		corrections[i] = r.correction
		if r.revision != 0 {
			copied[r.ID()] = results.Origin{Sequence: r.revision}
		}
	}
	response, err := in.journal.Teach(ctx, name, corrections, dryRun)
	if err != nil || dryRun {
		return response, err
	}
	// A document may have been forgotten since it was looked up. Its text is then back in the log.
	forgotten, err := in.results.Forgotten(ctx, name, copied)
	if err != nil {
		return nil, err
	}
	for _, id := range forgotten {
		if _, err := in.journal.Forget(ctx, name, []string{id}, nil, response.GetVersion()); err != nil {
			return nil, err
		}
	}
	return response, nil
}

// CheckTeaches refuses a correction that teaches nothing because its values do not occur in the text. It is for
// senders who get no receipt that would tell them so.
func (r Resolved) CheckTeaches(settings *threshv1.Settings) error {
	if len(r.correction.Labels.Values)+len(r.correction.Labels.Records) == 0 {
		return nil
	}
	checked, _ := r.correction.Check(settings) // Teach reports its errors.
	if len(checked.Unmatched) == 0 || len(checked.Slots) > 0 || checked.Kind != "" {
		return nil
	}
	slots := strings.Join(slices.Sorted(maps.Keys(checked.Unmatched)), ", ")
	return fault.New(fault.BadCorrection, "no slot learns from it: the text lacks a value of %s", slots)
}
