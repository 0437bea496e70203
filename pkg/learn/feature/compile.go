// Package feature compiles sensors over graph walks into plans that give hashed features.
//
//	product = sensor { "*" sensor }
//	sensor  = "bias" | attribute "(" walk ")" | "count" "(" walk ")"
//	        | ( "bag" | "sequence" | "runs" ) "(" product ")"
//
// An attribute gives a feature for each node that the walk reaches, which remembers the path
// that led there; "bag" forgets the path. "sequence" joins all its values, in order, into one,
// and "runs" first drops those that repeat the one before. "*" is conjunction.
package feature

import (
	"slices"
	"strings"

	"github.com/thresh-ie/thresh/pkg/text/graph"
	"github.com/thresh-ie/thresh/pkg/text/walk"
)

// maxExpansion limits the features that one expression multiplies out to.
const maxExpansion = 1024

// Feature is a conjunction of values, each sensed along one path.
type Feature struct {
	Name     string // as the recipe spells it, with a walk of several paths narrowed to one
	identity string // what the key is seeded with
	operands []operand
}

// operand is an attribute at the end of a path, or a fold of the inner features' values.
type operand struct {
	path      walk.Path
	attribute *graph.Attribute // nil senses only whether there is a node
	fold      string
	inner     []Feature
}

// The folds.
const (
	sequence = "sequence"
	runs     = "runs"
	count    = "count"
)

// Compile returns the features of an expression whose walks start at a type of node.
// Its error is a [*walk.Error].
func Compile(schema *graph.Schema, start *graph.Type, source string) ([]Feature, error) {
	s, c := walk.NewScanner(source), compiler{schema, start}
	features, err := c.product(s)
	if err != nil {
		return nil, err
	}
	if len(features) == 1 {
		features[0].Name = strings.Join(strings.Fields(source), " ")
	}
	return features, s.End()
}

type compiler struct {
	schema *graph.Schema
	start  *graph.Type
}

func (c compiler) product(s *walk.Scanner) ([]Feature, error) {
	features, err := c.sensor(s)
	for at := s.At; err == nil && s.Take("*"); at = s.At {
		var right, joined []Feature
		if right, err = c.sensor(s); len(features)*len(right) > maxExpansion {
			return nil, s.ErrorAt(at, "the conjunction multiplies out to more than %d features", maxExpansion)
		}
		for _, a := range features {
			for _, b := range right {
				if a.fork() != "" && b.fork() != "" && a.fork() != b.fork() {
					return nil, s.ErrorAt(at, "both sides reach several nodes, one by %q and one by %q; they must do so by the same path", a.fork(), b.fork())
				}
				joined = append(joined, Feature{a.Name + " * " + b.Name, a.identity + "*" + b.identity, slices.Concat(a.operands, b.operands)})
			}
		}
		features = joined
	}
	return features, err
}

func (c compiler) sensor(s *walk.Scanner) ([]Feature, error) {
	name, at := s.Token, s.At
	if name == "start" || !s.AtName() {
		return nil, s.Expected("a sensor, such as lower(start)")
	}
	switch s.Next(); name {
	case "bias":
		return []Feature{{Name: name, identity: name}}, nil
	case "bag":
		features, err := walk.Bracketed(s, c.product)
		identity := name + identities(features)
		for i, f := range features {
			features[i].Name, features[i].identity = "bag("+f.Name+")", identity
		}
		return features, err
	case sequence, runs:
		inner, err := walk.Bracketed(s, c.product)
		return folded(name, s.Source[at:s.At], inner), err
	}
	w, err := walk.Bracketed(s, walk.Read)
	if err != nil {
		return nil, err
	}
	paths, err := w.Paths(c.schema, c.start)
	if err != nil {
		return nil, err
	}
	var features []Feature
	for _, path := range paths {
		if o, ok := c.sense(name, path); ok {
			text := name + "(" + path.String() + ")"
			features = append(features, Feature{text, text, []operand{o}})
		}
	}
	if len(features) == 0 {
		return nil, s.ErrorAt(at, "a %s has no attribute %q; it has %s", paths[0].End.Name, name, c.attributesOf(paths[0].End))
	}
	if name == count {
		return folded(name, s.Source[at:s.At], features), nil
	}
	return features, nil
}

func (c compiler) sense(name string, path walk.Path) (operand, bool) {
	attribute := c.schema.Attribute(path.End, name)
	if attribute == nil && name != count && path.End.Content != nil {
		return c.sense(name, path.Then(path.End.Content))
	}
	return operand{path: path, attribute: attribute}, attribute != nil || name == count
}

func (c compiler) attributesOf(t *graph.Type) string {
	var names []string
	for _, a := range c.schema.Attributes {
		if a.On == t || t.Content != nil && a.On == t.Content.To {
			names = append(names, a.Name)
		}
	}
	return strings.Join(names, ", ")
}

func folded(fold, source string, inner []Feature) []Feature {
	return []Feature{{strings.TrimSpace(source), fold + identities(inner), []operand{{fold: fold, inner: inner}}}}
}

func identities(features []Feature) string {
	names := make([]string, len(features))
	for i, f := range features {
		names[i] = f.identity
	}
	return "(" + strings.Join(slices.Compact(names), "|") + ")"
}

// fork spells the path up to the last step at which one node can become several, if there is one.
func (f Feature) fork() string {
	for _, o := range f.operands {
		for i, step := range slices.Backward(o.path.Steps) {
			if step.Edge == nil || step.Edge.Many() {
				return walk.Path{Steps: o.path.Steps[:i+1]}.String()
			}
		}
	}
	return ""
}

// Paths returns every path that the feature follows.
func (f Feature) Paths() (paths []walk.Path) {
	for _, o := range f.operands {
		if o.fold == "" {
			paths = append(paths, o.path)
		}
		for _, inner := range o.inner {
			paths = append(paths, inner.Paths()...)
		}
	}
	return paths
}

// OfContent says whether the feature depends only on the content of one node, which lies offset
// nodes from the start: on one spelling, say. If so, it returns the feature that gives the same
// key when it starts from that content.
func (f Feature) OfContent(content *graph.Edge) (fromContent Feature, offset int, ok bool) {
	fromContent = Feature{Name: f.Name, identity: f.identity}
	for i, o := range f.operands {
		steps, distance := o.path.Steps, 0
		if len(steps) == 0 || steps[len(steps)-1].Edge != content {
			return Feature{}, 0, false
		}
		for _, step := range steps[:len(steps)-1] {
			if step.Edge == nil || step.Edge.Step == 0 || step.Edge.Step*distance < 0 {
				return Feature{}, 0, false
			}
			distance += step.Edge.Step
		}
		if i > 0 && distance != offset {
			return Feature{}, 0, false
		}
		offset = distance
		fromContent.operands = append(fromContent.operands, operand{path: walk.Path{End: content.To}, attribute: o.attribute})
	}
	return fromContent, offset, true
}
