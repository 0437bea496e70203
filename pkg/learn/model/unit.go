package model

import (
	"strings"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/gauge"
	"github.com/thresh-ie/thresh/pkg/learn/tagger"
)

// unit is slots that are learned together, on the way along their plan.
type unit struct {
	name  string
	slots []string
	plan  *plan
	state

	// What the next update owes: everything, or else a delta if it has learned.
	whole, learned bool
}

// state is a function of the steps taken. A checkpoint holds it.
type state struct {
	at      position
	learner tagger.Learner
	gauges  []*gauge.Gauge

	mistakes, lastMistakes uint64 // in this pass, and in the one before
	converged              bool
}

func unitName(slots []string) string { return strings.Join(slots, "+") }

func newState(t tagger.Tagger, p *plan) state {
	s := state{at: p.marks[0], learner: t.NewLearner(p.slots)}
	for range p.slots {
		s.gauges = append(s.gauges, gauge.New(t.Decides()))
	}
	return s
}

func (u *unit) done() bool { return u.at.steps == u.plan.end.steps }

// skips says whether a step belongs to a pass that is not needed.
func (u *unit) skips(s step) bool { return s.pass > 0 && u.converged }

// advance takes the next step.
func (u *unit) advance(examples *examples) error {
	s := u.plan.step(u.at.steps)
	example := (*example)(nil)
	if !u.skips(s) {
		if example = examples.of(u.plan.lessons[s.lesson].record); example.err != nil {
			return example.err
		}
	}
	if s.pass > 0 && s.lesson == 0 && !u.converged {
		u.converged = u.mistakes == 0 || s.pass > 1 && u.mistakes >= u.lastMistakes
		u.mistakes, u.lastMistakes = 0, u.mistakes
	}
	if !u.skips(s) {
		u.learn(s, example, examples)
	}
	u.at = u.plan.after(u.at)
	return nil
}

func (u *unit) learn(s step, example *example, examples *examples) {
	before := past{u.plan, examples, s.lesson, s.lesson + 1}
	if s.pass > 0 {
		before.lessons, before.seen = u.plan.rebuilt, u.plan.rebuilt
	}
	lesson := example.lesson(u.plan.verdicts(s.lesson, before.seen))
	outcome := u.learner.Learn(lesson, before)
	u.mistakes, u.learned = u.mistakes+uint64(outcome.Mistakes), true
	if s.pass > 0 || u.plan.lessons[s.lesson].repeats {
		return // a document that was learned before is no test
	}
	var own []tagger.Candidate
	for slot, truth := range lesson.Truths {
		if !truth.Complete {
			continue
		}
		own = own[:0]
		for _, c := range outcome.Proposed {
			if c.Slot == slot {
				own = append(own, c)
			}
		}
		u.gauges[slot].Observe(own, truth.Fillers)
	}
}

func (s *state) gaugeMessages() []*threshv1.Gauge {
	messages := make([]*threshv1.Gauge, len(s.gauges))
	for i, g := range s.gauges {
		messages[i] = g.Message()
	}
	return messages
}

// past is the first lessons of a plan, as they stand when some number have been seen: one that
// was corrected again has the later verdict.
type past struct {
	plan          *plan
	examples      *examples
	lessons, seen int
}

func (p past) Len() int { return p.lessons }

func (p past) At(i int) tagger.Lesson {
	p.examples.rehearsed.Store(true)
	return p.examples.of(p.plan.lessons[i].record).lesson(p.plan.verdicts(i, p.seen))
}
