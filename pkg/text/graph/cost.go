package graph

import "math"

// Cost counts steps, or nodes, for one start node: in a usual document, and in the worst.
// A step is about one read of an array.
type Cost struct {
	Usual int `json:"usual"`
	Worst int `json:"worst"`
}

// Fixed returns a cost that is the same in every document.
func Fixed(n int) Cost { return Cost{n, n} }

// Plus returns the sum, which stops growing before it overflows.
func (c Cost) Plus(other Cost) Cost {
	return Cost{saturate(int64(c.Usual) + int64(other.Usual)), saturate(int64(c.Worst) + int64(other.Worst))}
}

// Times returns the product, which stops growing before it overflows.
func (c Cost) Times(other Cost) Cost {
	return Cost{saturate(int64(c.Usual) * int64(other.Usual)), saturate(int64(c.Worst) * int64(other.Worst))}
}

func saturate(n int64) int { return int(min(n, math.MaxInt32)) }

// Reach is how many nodes the edge reaches from one.
func (e *Edge) Reach() Cost {
	switch {
	case !e.Many():
		return Fixed(1)
	case e.Most > 0:
		return Cost{e.Fan, min(e.Most, MaxFan)}
	}
	return Cost{e.Fan, MaxFan}
}

// SetCost sets the edge's Cost in both directions.
func (e *Edge) SetCost(cost int) { e.Cost, e.reverse.Cost = cost, cost }

// Costly is an annotator that takes other than usualCost steps for each token.
type Costly interface{ Cost() int }

const usualCost = 5

// Cost is the steps that the graph's annotators take for each token.
func (g *Graph) Cost() (total Cost) {
	for _, a := range g.Annotators() {
		steps := usualCost
		if costly, ok := a.(Costly); ok {
			steps = costly.Cost()
		}
		total = total.Plus(Fixed(steps))
	}
	return total
}
