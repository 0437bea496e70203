package recipe

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/learn/feature"
	"github.com/thresh-ie/thresh/pkg/learn/tagger"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// maxFeatures limits what a list of expressions multiplies out to.
const maxFeatures = 2048

// file is a recipe's YAML, for a tagger whose settings are an S.
type file[S any] struct {
	Tagger  string       `yaml:"tagger"`
	Token   []expression `yaml:"token"`
	Span    []expression `yaml:"span"`
	Learner S            `yaml:"learner"`
}

// expression is a feature expression, with its line for messages.
type expression struct {
	Source string
	line   int
}

func (e *expression) UnmarshalYAML(node *yaml.Node) error {
	e.line = node.Line
	return node.Decode(&e.Source)
}

func compile(name, source string) (*Recipe, error) {
	r := &Recipe{Name: name}
	var head struct{ Tagger string }
	err := yaml.Unmarshal([]byte(source), &head)
	switch {
	case err != nil:
	case head.Tagger == "cascade":
		err = r.compileCascade(source)
	default:
		err = fmt.Errorf("there is no tagger %.80q; write \"tagger: cascade\"", head.Tagger)
	}
	if err != nil {
		return nil, fault.New(fault.BadRecipe, "recipe: %w", err)
	}
	return r, nil
}

// read decodes a recipe over its tagger's default settings, and sets the fingerprint.
func read[S any](r *Recipe, source string, defaults S) (*file[S], error) {
	f := &file[S]{Learner: defaults}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	decoder.KnownFields(true)
	if err := decoder.Decode(f); err != nil {
		return nil, err
	}
	if len(f.Token) == 0 {
		return nil, errors.New(`it needs features under "token"`)
	}
	meaning, err := json.Marshal(f)
	r.Fingerprint = fingerprint(meaning)
	return f, err
}

func (r *Recipe) compileCascade(source string) error {
	f, err := read(r, source, tagger.DefaultCascadeSettings())
	if err != nil {
		return err
	}
	spans := &annotate.Spans{}
	if r.Schema, err = graph.NewSchema(append(annotate.Standard(), spans)...); err != nil {
		return err
	}
	token, err := features(r.Schema, "token", f.Token)
	if err != nil {
		return err
	}
	span, err := features(r.Schema, "span", f.Span)
	if err != nil {
		return err
	}
	r.Tagger, err = tagger.NewCascade(r.Schema, spans, token, span, f.Learner)
	return err
}

// features compiles expressions whose walks start from the named type.
func features(schema *graph.Schema, start string, expressions []expression) (all []feature.Feature, err error) {
	for _, e := range expressions {
		compiled, err := feature.Compile(schema, schema.Type(start), e.Source)
		if err != nil {
			return nil, fmt.Errorf("line %d, %w", e.line, err)
		}
		if all = append(all, compiled...); len(all) > maxFeatures {
			return nil, fmt.Errorf("line %d: there are more than %d %s features", e.line, maxFeatures, start)
		}
		if start == "token" && graph.ReadsLate(feature.NewPlan(compiled).Parts()) {
			return nil, fmt.Errorf("line %d: a token feature cannot sense spans, which are found later", e.line)
		}
	}
	return all, nil
}
