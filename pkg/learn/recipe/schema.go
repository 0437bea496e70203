package recipe

import (
	"fmt"
	"slices"

	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/graph"
	"github.com/thresh-ie/thresh/pkg/text/ontology"
)

// maxNames limits a recipe's word lists, patterns and annotations together, and also what it omits.
const maxNames = 128

var reservedNames = []string{"start", "within", "bias", "count", "bag", "sequence", "runs"}

// marks returns the names of the attributes that the recipe itself gives to tokens.
func (f *file) marks() []string {
	return slices.Concat(sortedKeys(f.Words), sortedKeys(f.Patterns), f.Annotations)
}

// checkNames refuses names that are not well formed, or that would hide others.
func (f *file) checkNames(builtIn *ontology.Ontology) error {
	if len(f.marks()) > maxNames || len(f.Omit) > maxNames || len(f.Groups) > maxNames {
		return fmt.Errorf("it may have %d word lists, patterns and annotations, as many groups, and as many omissions", maxNames)
	}
	names := append(f.marks(), sortedKeys(f.Groups)...)
	for i, name := range names {
		switch {
		case !ontology.IsName(name):
			return fmt.Errorf("%.80q is no name: write a letter, and then letters, digits, _ or -", name)
		case slices.Contains(reservedNames, name) || slices.Contains(names[:i], name) || builtIn.HasProperty(name):
			return fmt.Errorf("the name %q is taken", name)
		}
	}
	return nil
}

func (f *file) markers() (all []graph.Annotator, err error) {
	for _, name := range sortedKeys(f.Words) {
		list, err := annotate.NewWordList(name, f.Words[name])
		if err != nil {
			return nil, fmt.Errorf("word list %s: %w", name, err)
		}
		all = append(all, list)
	}
	for _, name := range sortedKeys(f.Patterns) {
		pattern, err := annotate.NewPattern(name, f.Patterns[name])
		if err != nil {
			return nil, fmt.Errorf("pattern %s: %w", name, err)
		}
		all = append(all, pattern)
	}
	for _, name := range f.Annotations {
		all = append(all, annotate.NewAnnotationMarks(name))
	}
	return all, nil
}

// declare makes the schema of all annotators, with the tagger's late one if it has one, and binds the ontology.
func (b *builder) declare(late graph.Annotator) (err error) {
	b.tree = &annotate.Tree{}
	standard := append(annotate.Standard(), b.tree, &annotate.Forms{}, &annotate.Annotations{})
	if late != nil {
		standard = append(standard, late)
	}
	if b.Schema, err = graph.NewSchema(append(standard, b.plugIns...)...); err != nil {
		return err
	}
	if err := b.checkNames(ontology.Of(b.Schema)); err != nil {
		return err
	}
	markers, err := b.markers()
	if err == nil {
		err = b.Schema.Add(markers...)
	}
	if err != nil {
		return err
	}
	whole := ontology.Of(b.Schema)
	if b.file.Ontology != "" {
		whole, err = ontology.Parse(b.file.Ontology, whole)
	}
	if err == nil {
		err = whole.Bind(b.Schema)
	}
	if err != nil {
		return fmt.Errorf("ontology: %w", err)
	}
	return b.omit(whole)
}

// omit narrows the ontology. What is left of it decides the kinds of node in the tree.
func (b *builder) omit(whole *ontology.Ontology) error {
	for _, name := range b.Omit {
		if whole.Classes[name] == nil && !whole.HasProperty(name) {
			return fmt.Errorf("omit: the ontology has no class or property %.80q", name)
		}
	}
	b.Recipe.Ontology, b.tree.Omit = whole.Without(b.Omit...), map[string]bool{}
	for _, kind := range []string{annotate.KindMarkup, annotate.KindSentence, annotate.KindChunk} {
		b.tree.Omit[kind] = b.Recipe.Ontology.Classes[kind] == nil
	}
	return nil
}
