package graph

import "slices"

// Meaning is what a name stands for in walks and sensors. A property stands for its
// subproperties too, and a class for its subclasses.
type Meaning struct {
	Edges      []*Edge
	Attributes []*Attribute
	Types      []*Type // as a step, a class keeps the nodes of these types
}

// Meaning returns what a name stands for: by the schema's Meanings if it has those, and else the
// parts of that name.
func (s *Schema) Meaning(name string) (m Meaning) {
	if s.Meanings != nil {
		return s.Meanings[name]
	}
	if e := s.Edge(name); e != nil {
		m.Edges = []*Edge{e}
	}
	if t := s.Type(name); t != nil {
		m.Types = []*Type{t}
	}
	for _, a := range s.Attributes {
		if a.Name == name {
			m.Attributes = append(m.Attributes, a)
		}
	}
	return m
}

// Offers says whether expressions may use an edge or attribute by its own name.
func (s *Schema) Offers(p Part) bool {
	switch p := p.(type) {
	case *Edge:
		return slices.Contains(s.Meaning(p.Name).Edges, p)
	case *Attribute:
		return slices.Contains(s.Meaning(p.Name).Attributes, p)
	}
	return false
}
