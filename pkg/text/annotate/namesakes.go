package annotate

import (
	"github.com/thresh-ie/thresh/internal/vector"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// Namesakes chains the tokens that are equal in lower case: each leads to the next of them,
// and to the earliest.
type Namesakes struct {
	word, namesake, earliest *graph.Edge
	lower                    *graph.Attribute
}

// namesakeState gives words that are equal in lower case one group, for as long as they are kept.
type namesakeState struct {
	groupOfLower map[uint32]uint32
	groups       []uint32     // by word
	heads        []graph.Node // by group; all None between documents
}

// Declare implements [graph.Annotator].
func (n *Namesakes) Declare(d *graph.Declarer) {
	token := d.Type("token")
	n.word, n.lower = d.Edge("token_word"), d.Attribute(d.Type("word"), "lower")
	n.namesake = d.NewEdge(graph.Edge{Name: "token_namesake", From: token, To: token})
	n.earliest = d.NewEdge(graph.Edge{Name: "token_earliest", From: token, To: token})
}

// Annotate implements [graph.Annotator].
func (n *Namesakes) Annotate(g *graph.Graph) {
	state := graph.State[namesakeState](g, n)
	state.group(g.Values(n.lower), g.Kept(n.word.To))
	words, groups, heads := g.Targets(n.word), state.groups, state.heads
	namesakes, earliest := g.Link(n.namesake)[:len(words)], g.Link(n.earliest)[:len(words)]
	for token := len(words) - 1; token > 0; token-- {
		head := &heads[groups[words[token]]]
		namesakes[token], *head = *head, graph.Node(token)
	}
	for token := 1; token < len(words); token++ {
		earliest[token] = heads[groups[words[token]]]
	}
	for _, word := range words {
		heads[groups[word]] = graph.None
	}
}

func (s *namesakeState) group(lowers []uint32, kept int) {
	if kept == 0 {
		s.groupOfLower, s.groups, s.heads = make(map[uint32]uint32, 1<<13), append(s.groups[:0], 0), vector.Zeros(s.heads, 1)
	}
	for _, lower := range lowers[kept+1:] {
		group, known := s.groupOfLower[lower]
		if !known {
			group, s.heads = uint32(len(s.heads)), append(s.heads, graph.None)
			s.groupOfLower[lower] = group
		}
		s.groups = append(s.groups, group)
	}
}
