package recipe_test

import (
	"fmt"

	"github.com/thresh-ie/thresh/pkg/learn/recipe"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// halves gives each token the attribute "half": 1 in the first half of the document, and else 2.
type halves struct{ half *graph.Attribute }

func (h *halves) Declare(d *graph.Declarer) { h.half = d.NewAttribute(d.Type("token"), "half") }

func (h *halves) Annotate(g *graph.Graph) {
	values := g.Fill(h.half) // by node; nodes count from 1
	for token := 1; token < len(values); token++ {
		values[token] = uint32(1 + 2*token/len(values))
	}
}

func ExampleLoad_plugIn() {
	plugIn := &halves{}
	r, err := recipe.Load("extends: default\ntoken: [half * shape]", plugIn)
	if err != nil {
		panic(err)
	}
	g := graph.New(r.Schema, plugIn.half)
	g.Annotate(&document.Document{Text: "one two three four"})
	fmt.Println(g.Values(plugIn.half)[1:])
	// Output: [1 1 2 2]
}
