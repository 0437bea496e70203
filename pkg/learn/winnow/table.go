// Package winnow holds weights and the rules that train them. It sees only hashed features.
//
// Weights are fixed-point, so a sum does not depend on its order, on caching or on vector
// width. A [Table] serves them; a [Store] is a table with the state that training needs.
package winnow

import (
	"slices"

	"github.com/thresh-ie/thresh/internal/vector"
)

// Table has a row of weights for each feature, and a column for each classifier.
type Table struct {
	index   index
	keys    []uint32 // by row; row zero stands for every unknown feature, and is all zeros
	weights []int16
	stride  int
}

// NewTable returns an empty table.
func NewTable(columns int) *Table {
	t := &Table{index: newIndex(), keys: []uint32{0}, stride: Stride(columns)}
	t.weights = make([]int16, t.stride)
	return t
}

// Stride is the length of a row, and of a row of sums, for a number of columns.
func Stride(columns int) int {
	if columns == 1 {
		return 1
	}
	return (max(columns, 1) + vector.Lanes - 1) / vector.Lanes * vector.Lanes
}

// Stride is the length of the table's rows.
func (t *Table) Stride() int { return t.stride }

// Len is the number of features.
func (t *Table) Len() int { return len(t.keys) - 1 }

// Bytes is the memory that the table holds.
func (t *Table) Bytes() int { return 8*len(t.index.entries) + 4*cap(t.keys) + 2*cap(t.weights) }

// Weight returns one feature's weight in a column.
func (t *Table) Weight(key uint32, column int) int32 {
	return int32(t.weights[int(t.index.find(key))*t.stride+column])
}

// Sum returns the summed weights of the features in a column.
func (t *Table) Sum(keys []uint32, column int) (sum int32) {
	for _, key := range keys {
		sum += t.Weight(key, column)
	}
	return sum
}

// SumEach adds each key's weight to its owner's sum, from its owner's table of one column.
func SumEach(sums []int32, tables []*Table, keys, owners []uint32) {
	owners, sums = owners[:len(keys)], sums[:len(tables)]
	for i, key := range keys {
		owner := owners[i]
		t := tables[owner]
		sums[owner] += int32(t.weights[t.index.find(key)])
	}
}

// Find writes each key's row to rows, for [Table.Add].
func (t *Table) Find(rows, keys []uint32) {
	x := t.index
	rows = rows[:len(keys)]
	for i, key := range keys {
		rows[i] = x.find(key)
	}
}

// Add adds the i-th of the rows to sums[i*step:]. The table must have several columns.
func (t *Table) Add(sums []int32, step int, rows []uint32) {
	vector.AddRows16(sums, step, t.weights, t.stride, t.stride, rows)
}

func (t *Table) row(row uint32) []int16 { return t.weights[int(row)*t.stride:][:t.stride] }

// insert adds a row of zeros for a key that has none.
func (t *Table) insert(key uint32) uint32 {
	row := uint32(len(t.keys))
	t.keys = append(t.keys, key)
	t.weights = append(t.weights, make([]int16, t.stride)...)
	t.index.set(key, row)
	return row
}

// remove deletes a row, and moves the last one into its place.
func (t *Table) remove(row uint32) {
	last := uint32(len(t.keys) - 1)
	t.index.set(t.keys[row], 0)
	if row != last {
		t.keys[row] = t.keys[last]
		copy(t.row(row), t.row(last))
		t.index.set(t.keys[row], row)
	}
	t.keys, t.weights = t.keys[:last], t.weights[:int(last)*t.stride]
}

func allZero(weights []int16) bool {
	return !slices.ContainsFunc(weights, func(w int16) bool { return w != 0 })
}

// trace is a weight's term in a digest. Terms are summed, so order does not matter.
func trace(key uint32, column int, weight int16) uint64 {
	if weight == 0 {
		return 0
	}
	return scramble(uint64(key)<<32 | uint64(column)<<16 | uint64(uint16(weight)))
}
