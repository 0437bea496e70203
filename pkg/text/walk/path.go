package walk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// Limits on a walk once its repetitions and unions are multiplied out.
const (
	MaxPaths = 256
	maxSteps = 128     // in one path
	maxWork  = 1 << 16 // steps tried while multiplying out
)

// Path is one way through a walk. A walk reaches whatever any of its paths reaches.
type Path struct {
	Steps []Step
	End   *graph.Type
}

// Step follows an edge or, without one, keeps the nodes that both sides reach.
type Step struct {
	Edge  *graph.Edge
	Sides [2][]Path // from the walk's start; such a step is the first of its path
}

// Then returns the path with one more edge.
func (p Path) Then(e *graph.Edge) Path {
	return Path{append(slices.Clip(p.Steps), Step{Edge: e}), e.To}
}

// Fan is about how many nodes the path reaches from one. Zero means at most one.
func (p Path) Fan() int {
	fan, many := 1, false
	for _, s := range p.Steps {
		if s.Edge == nil {
			fan, many = 0, true
			for _, side := range s.Sides[0] {
				fan += max(side.Fan(), 1)
			}
		} else if s.Edge.Many() {
			fan, many = min(fan*s.Edge.Fan, 1<<20), true
		}
	}
	if !many {
		return 0
	}
	return fan
}

// String spells the path in the manner of a walk. Equal paths are spelled alike.
func (p Path) String() string {
	text := "start"
	for i := 0; i < len(p.Steps); {
		s, times := p.Steps[i], 1
		for s.Edge != nil && i+times < len(p.Steps) && p.Steps[i+times].Edge == s.Edge {
			times++
		}
		switch i += times; {
		case s.Edge == nil:
			text = "(" + spell(s.Sides[0]) + " & " + spell(s.Sides[1]) + ")"
		case times > 1:
			text += fmt.Sprintf(" > %d > %s", times, s.Edge.Name)
		default:
			text += " > " + s.Edge.Name
		}
	}
	return text
}

func spell(paths []Path) string {
	texts := make([]string, len(paths))
	for i, p := range paths {
		texts[i] = p.String()
	}
	return "(" + strings.Join(texts, " | ") + ")"
}

// Paths checks a walk against a schema, and multiplies it out from a type of node.
// Its error is an [*Error].
func (w *Walk) Paths(schema *graph.Schema, start *graph.Type) ([]Path, error) {
	return (&expansion{schema: schema}).expand(w, []Path{{End: start}})
}

type expansion struct {
	schema *graph.Schema
	work   int
}

func (x *expansion) expand(w *Walk, from []Path) ([]Path, error) {
	switch {
	case w.Edge != "":
		return x.follow(w, from)
	case w.Operator == "":
		return from, nil
	case w.Times > 0:
		return x.repeat(w, from)
	}
	left, err := x.expand(w.Left, from)
	if err != nil {
		return nil, err
	}
	if w.Operator == ">" || w.Operator == ">>" {
		from = left
	}
	right, err := x.expand(w.Right, from)
	switch {
	case err != nil || w.Operator == ">":
		return right, err
	case w.Operator == "&":
		return x.meet(w, left, right)
	}
	return x.union(w, left, right)
}

func (x *expansion) follow(w *Walk, from []Path) (to []Path, err error) {
	edge := x.schema.Edge(w.Edge)
	if edge == nil {
		return nil, w.errorf("there is no edge %q; from a %s lead %s", w.Edge, from[0].End.Name, x.edgesFrom(from[0].End))
	}
	if w.Reverse {
		edge = edge.Reverse()
	}
	for _, p := range from {
		if x.work++; len(p.Steps) == maxSteps || x.work > maxWork {
			return nil, w.errorf("the walk is too long")
		}
		if p.End == edge.From {
			to = append(to, p.Then(edge))
		}
	}
	if len(to) == 0 {
		return nil, w.errorf("%s leads from a %s, but the walk is at a %s", edge.Name, edge.From.Name, from[0].End.Name)
	}
	return to, nil
}

func (x *expansion) edgesFrom(t *graph.Type) string {
	var names []string
	for _, e := range x.schema.Edges {
		if e.From == t {
			names = append(names, e.Name)
		}
	}
	if len(names) == 0 {
		return "only reversed edges"
	}
	return strings.Join(names, ", ")
}

func (x *expansion) repeat(w *Walk, from []Path) (kept []Path, err error) {
	for range w.Times {
		if from, err = x.expand(w.Right, from); err != nil {
			return nil, err
		}
		if w.Operator == ">" {
			kept = nil
		}
		if kept, err = x.union(w, kept, from); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

func (x *expansion) union(w *Walk, left, right []Path) (all []Path, err error) {
	seen := map[string]bool{}
	for _, p := range slices.Concat(left, right) {
		text := p.String()
		if x.work += len(text) / 64; x.work > maxWork {
			return nil, w.errorf("the walk is too long")
		}
		if !seen[text] {
			seen[text], all = true, append(all, p)
		}
	}
	if len(all) > MaxPaths {
		return nil, w.errorf("the walk has more than %d paths", MaxPaths)
	}
	return all, nil
}

// meet returns a path for each type at which both sides end.
func (x *expansion) meet(w *Walk, left, right []Path) (met []Path, err error) {
	for _, t := range x.schema.Types {
		elsewhere := func(p Path) bool { return p.End != t }
		sides := [2][]Path{slices.DeleteFunc(slices.Clone(left), elsewhere), slices.DeleteFunc(slices.Clone(right), elsewhere)}
		if len(sides[0]) > 0 && len(sides[1]) > 0 {
			met = append(met, Path{[]Step{{Sides: sides}}, t})
		}
	}
	if len(met) == 0 {
		return nil, w.errorf("one side reaches a %s and the other a %s, so they never meet", left[0].End.Name, right[0].End.Name)
	}
	return x.union(w, met, nil)
}

func (w *Walk) errorf(format string, args ...any) error {
	return w.scanner.ErrorAt(w.at, format, args...)
}
