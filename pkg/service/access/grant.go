package access

import (
	"slices"

	"github.com/thresh-ie/thresh/pkg/fault"
)

// Scope is a kind of thing that a caller may do.
type Scope string

// The scopes. Admin includes the others, which are independent.
const (
	Extract Scope = "extract" // send documents and read results
	Correct Scope = "correct" // teach, undo and read the history
	Metrics Scope = "metrics" // read /metrics
	Admin   Scope = "admin"   // manage models and dead letters, export and forget
)

// Grant is what one caller may do.
type Grant struct {
	Name   string   `yaml:"name"` // the default author of the caller's corrections
	Scopes []Scope  `yaml:"scopes"`
	Models []string `yaml:"models"` // nil means all
}

// Covers reports whether the grant reaches a model.
func (g *Grant) Covers(model string) bool {
	return g.Models == nil || slices.Contains(g.Models, model)
}

// Has refuses unless the grant holds one of the scopes.
func (g *Grant) Has(scopes ...Scope) error {
	for _, held := range g.Scopes {
		if held == Admin || slices.Contains(scopes, held) {
			return nil
		}
	}
	return fault.New(fault.Forbidden, "the token %q lacks the scope %s", g.Name, scopes[0])
}

// Allow refuses unless the grant holds one of the scopes and covers the model.
func (g *Grant) Allow(model string, scopes ...Scope) error {
	if !g.Covers(model) {
		return fault.New(fault.Forbidden, "the token %q does not cover the model %.80q", g.Name, model)
	}
	return g.Has(scopes...)
}
