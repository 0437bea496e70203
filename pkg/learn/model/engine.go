package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/internal/kinds"
	"github.com/thresh-ie/thresh/pkg/learn/internal/label"
	"github.com/thresh-ie/thresh/pkg/learn/internal/layouts"
	"github.com/thresh-ie/thresh/pkg/learn/internal/quality"
	"github.com/thresh-ie/thresh/pkg/learn/internal/records"
	"github.com/thresh-ie/thresh/pkg/learn/internal/starter"
	"github.com/thresh-ie/thresh/pkg/learn/internal/tagger"
	"github.com/thresh-ie/thresh/pkg/learn/recipe"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

// foldVersion is part of every fingerprint. Raise it when the same log would give other
// weights or quality, so that checkpoints and snapshots from before are not used.
const foldVersion = 2

// engine is a model's recipe, applied to its slots. Trainers and served models derive the same one.
// It knows slots by their stored names, so a rename changes nothing in it.
type engine struct {
	source string // the recipe, as the settings give it
	recipe *recipe.Recipe
	tagger tagger.Tagger // the recipe's, with the slots' starters
	// The seed identifies what all units learn with. The fingerprint also covers the starters that are in use.
	seed, fingerprint string

	slots       []string   // sorted
	taggerUnits [][]string // the same slots in the same order, as the tagger groups them
	units       []unitSpec // first those of the tagger
}

// role is what a unit learns.
type role int

const (
	roleTagger  role = iota // where some slots' fillers are
	roleKinds               // what a document is
	roleLayouts             // where templates have their fillers
	roleRecords             // which fillers of one group belong together
)

// unitSpec describes a unit. Units with the same name learn the same from the same log.
type unitSpec struct {
	name     string
	role     role
	slots    []string
	starters []starter.Starter // by slot, for a unit that learns from them; nil if no slot has one
}

// Fingerprint returns what identifies the weights that this build learns with a recipe.
func Fingerprint(recipe string) (string, error) {
	e, err := engineFor(&threshv1.Settings{Recipe: recipe}, nil)
	if err != nil {
		return "", err
	}
	return e.fingerprint, nil
}

// engineFor returns the engine for some settings. It returns `current`, which may be nil, if that still fits.
func engineFor(settings *threshv1.Settings, current *engine) (*engine, error) {
	next := engine{source: settings.GetRecipe()}
	if current != nil && current.source == next.source {
		next = *current
	} else {
		loaded, err := recipe.Load(next.source)
		if err != nil {
			return nil, err
		}
		next.recipe = loaded
		next.seed = document.Hash(loaded.Fingerprint + " " + strconv.Itoa(foldVersion))[:16]
	}
	next.setUnits(settings, next.setStarters(settings))
	sameName := func(a, b unitSpec) bool { return a.name == b.name }
	if current != nil && current.source == next.source && slices.EqualFunc(current.units, next.units, sameName) {
		return current, nil
	}
	return &next, nil
}

// setStarters sets the tagger and the fingerprint. It returns the starters by slot, or none if the tagger takes none.
func (e *engine) setStarters(settings *threshv1.Settings) map[string]starter.Starter {
	e.tagger, e.fingerprint = e.recipe.Tagger, e.seed
	starting, ok := e.tagger.(tagger.Starting)
	bySlot, versions := map[string]starter.Starter{}, map[string]bool{}
	for _, slot := range settings.GetSlots() {
		if s := starter.Named(slot.GetStarter()); ok && s != starter.None {
			bySlot[label.StoredName(slot)], versions[s.Version()] = s, true
		}
	}
	if len(bySlot) > 0 {
		e.tagger = starting.WithStarters(bySlot)
		e.fingerprint = document.Hash(fmt.Sprint(e.seed, slices.Sorted(maps.Keys(versions))))[:16]
	}
	return bySlot
}

func (e *engine) setUnits(settings *threshv1.Settings, starters map[string]starter.Starter) {
	// The order in which the settings list the slots is for display, and changes no weight.
	e.slots = slices.Sorted(slices.Values(storedNames(settings)))
	e.taggerUnits, e.units = nil, nil
	if len(e.slots) > 0 {
		e.taggerUnits = e.tagger.Units(e.slots)
	}
	for _, slots := range e.taggerUnits {
		e.units = append(e.units, newUnitSpec(roleTagger, slots, starters))
	}
	e.addUnit("kinds", newUnitSpec(roleKinds, e.slots, starters))
	if e.recipe.Layouts && len(e.slots) > 0 {
		e.addUnit("layouts", newUnitSpec(roleLayouts, e.slots, nil))
	}
	groups := map[string][]string{}
	for _, slot := range settings.GetSlots() {
		if group := slot.GetGroup(); group != "" {
			groups[group] = append(groups[group], label.StoredName(slot))
		}
	}
	members := slices.Collect(maps.Values(groups))
	for _, slots := range members {
		slices.Sort(slots)
	}
	slices.SortFunc(members, slices.Compare)
	for _, slots := range members {
		e.addUnit("records", newUnitSpec(roleRecords, slots, nil))
	}
}

// newUnitSpec names a unit after its slots and their starters.
func newUnitSpec(role role, slots []string, starters map[string]starter.Starter) unitSpec {
	u, names := unitSpec{role: role, slots: slots}, slices.Clone(slots)
	for i, slot := range slots {
		if s := starters[slot]; s != starter.None {
			u.starters = append(u.starters, make([]starter.Starter, len(slots)-len(u.starters))...)
			u.starters[i] = s
			names[i] += "@" + s.String() + "-" + s.Version()
		}
	}
	u.name = strings.Join(names, "+")
	return u
}

// addUnit adds a unit that is not the tagger's. No slot's name can begin as its name does.
func (e *engine) addUnit(title string, u unitSpec) {
	u.name = fmt.Sprintf("#%s-%016x", title, hash64([]byte(u.name)))
	e.units = append(e.units, u)
}

// originOf says where the scores of a tagger's unit come from.
func (e *engine) originOf(u unitSpec) quality.Origin {
	switch {
	case e.tagger.Decides():
		return quality.Decided
	case u.starters != nil:
		return quality.Started
	}
	return quality.Learned
}

func (e *engine) newLearner(u unitSpec) tagger.Learner {
	switch u.role {
	case roleKinds:
		return kinds.NewLearner(u.slots, u.starters...)
	case roleLayouts:
		return layouts.NewLearner(u.slots)
	case roleRecords:
		return records.NewLearner(u.slots)
	}
	return e.tagger.NewLearner(u.slots)
}

// learned returns the slots whose labels the unit learns. A correction's kind counts as a slot.
func (u unitSpec) learned() []string {
	if u.role == roleKinds || u.role == roleLayouts {
		return append(slices.Clip(u.slots), label.KindSlot)
	}
	return u.slots
}

// measured returns the slots whose quality the unit tracks.
func (u unitSpec) measured() []string {
	if u.role == roleTagger {
		return u.slots
	}
	return nil
}

// answered returns the slots whose corrected answers the unit sends to served models.
func (u unitSpec) answered() []string {
	if u.role == roleKinds {
		return []string{label.KindSlot}
	}
	return u.measured()
}
