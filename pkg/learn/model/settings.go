// Package model is a model as a pure function of its log: the same entries give the same
// weights, bit for bit, on any machine and with any number of shards.
//
// A [Ledger] is the cheap fold of the entries: settings and corrections in force. Writers use
// one to check requests and to build the next entries. A [Trainer] is the costly fold, of the
// units that one shard owns, and gives updates. A [Replica] fuses the updates of all shards,
// and extracts.
package model

import (
	"slices"
	"strings"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/normalize"
)

// Limits on a model and on what its log records.
const (
	MaxNameBytes   = 64
	MaxSlots       = 256
	MaxPasses      = 50
	MaxAuthorBytes = 256
)

// CheckName refuses a name that a model or slot cannot have.
func CheckName(name string) error {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	}
	if name == "" || len(name) > MaxNameBytes || strings.ContainsFunc(name, foreign) {
		return fault.New(fault.BadName, "bad name %.80q: a name has 1 to %d ASCII letters, digits, _ and -", name, MaxNameBytes)
	}
	return nil
}

// CheckSettings refuses settings that a model cannot have.
func CheckSettings(settings *threshv1.Settings) error {
	if n := len(settings.GetSlots()); n == 0 {
		return fault.New(fault.BadRequest, "a model needs at least one slot")
	} else if n > MaxSlots {
		return fault.New(fault.TooLarge, "the model has %d slots, and the limit is %d", n, MaxSlots)
	}
	names := slotNames(settings)
	for i, slot := range settings.GetSlots() {
		if err := CheckName(slot.GetName()); err != nil {
			return fault.New(fault.BadName, "slot %d: %w", i+1, err)
		}
		if slices.Contains(names[:i], slot.GetName()) {
			return fault.New(fault.BadRequest, "the slot %q is listed twice", slot.GetName())
		}
		if p := slot.GetPrecision(); !(p >= 0 && p <= 1) {
			return fault.New(fault.BadRequest, "slot %q: the wanted precision is %v, and must lie between 0 and 1", slot.GetName(), p)
		}
		if err := normalize.CheckSettings(slot.GetType(), settings.GetLocale(), slot.GetDirection()); err != nil {
			return fault.New(fault.BadRequest, "slot %q: %w", slot.GetName(), err)
		}
	}
	_, err := engineFor(settings, nil)
	return err
}

func slotNames(settings *threshv1.Settings) []string {
	names := make([]string, len(settings.GetSlots()))
	for i, slot := range settings.GetSlots() {
		names[i] = slot.GetName()
	}
	return names
}
