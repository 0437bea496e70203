package tagger

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/thresh-ie/thresh/pkg/learn/winnow"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// The first byte of a patch, or of a learner's state.
const (
	snapshotPatch = 'S'
	deltaPatch    = 'D'
	wholeState    = 'W'
)

// A cascade's patch or state is that byte, the slot's extent, and then the token and the span table.
const cascadeHeadBytes = 5

func (e extent) packed() uint32 {
	if e.paragraphs {
		return e.longest<<1 | 1
	}
	return e.longest << 1
}

func (e extent) head(kind byte) []byte {
	return binary.LittleEndian.AppendUint32([]byte{kind}, e.packed())
}

func readCascadeHead(data []byte, kinds ...byte) (e extent, rest []byte, err error) {
	if len(data) < cascadeHeadBytes || !slices.Contains(kinds, data[0]) {
		return e, nil, winnow.ErrDamaged
	}
	packed := binary.LittleEndian.Uint32(data[1:])
	return extent{packed >> 1, packed&1 != 0}, data[cascadeHeadBytes:], nil
}

func (e extent) digest(token, span uint64) uint64 {
	return token + bits.RotateLeft64(span, 21) + uint64(e.packed())*0x9e3779b97f4a7c15
}

// cascadeWeights fuses all slots' token classifiers into one table, so that a token's features
// are looked up once.
type cascadeWeights struct {
	*cascade
	owner uint64
	table tokenTable
	slots []cascadeSlot
	parts [][2]winnow.Part // of each slot: in the token table, and its span table
}

func (c *cascade) NewWeights(units [][]string) Weights {
	w := &cascadeWeights{cascade: c, owner: c.workspaces.stamp()}
	w.table = newTokenTable(winnow.NewTable(len(units)*slotColumns), 0, w.owner)
	for i := range units {
		span := winnow.NewTable(1)
		w.slots = append(w.slots, cascadeSlot{span: span})
		w.parts = append(w.parts, [2]winnow.Part{
			{Table: w.table.Table, First: i * slotColumns, Columns: slotColumns}, {Table: span, Columns: 1},
		})
	}
	return w
}

func (w *cascadeWeights) Apply(unit int, patch []byte) error {
	e, rest, err := readCascadeHead(patch, snapshotPatch, deltaPatch)
	if err != nil {
		return err
	}
	before, baseline := w.parts[unit][0].Digest, int32(0)
	if e.longest == 0 { // it has no candidates, so its tokens need no marks
		baseline = muted
	}
	for i := range w.parts[unit] {
		part := &w.parts[unit][i]
		if patch[0] == snapshotPatch {
			part.Clear()
		}
		if rest, err = part.Apply(rest); err != nil {
			break
		}
	}
	if own := w.table.baseline[unit*slotColumns:]; before != w.parts[unit][0].Digest || own[0] != baseline {
		own[beginColumn], own[endColumn], w.table.stamp = baseline, baseline, w.workspaces.stamp()
	}
	w.slots[unit].extent = e
	return err
}

func (w *cascadeWeights) Digest(unit int) uint64 {
	return w.slots[unit].digest(w.parts[unit][0].Digest, w.parts[unit][1].Digest)
}

func (w *cascadeWeights) Bytes() int {
	bytes := w.table.Bytes()
	for _, slot := range w.slots {
		bytes += slot.span.Bytes()
	}
	return bytes
}

func (w *cascadeWeights) Propose(to []Candidate, doc *document.Document) []Candidate {
	work := w.workspaces.take(w.owner)
	work.load(doc)
	work.propose(&w.table, w.slots, fixed(w.Floor))
	to = work.appendCandidates(to)
	w.release(work)
	return to
}

func (w *cascadeWeights) release(work *cascadeWorkspace) {
	size := len(work.graph.Doc.Text)
	work.graph.Doc = nil
	w.workspaces.give(work, w.owner, size)
}

func (w *cascadeWeights) Explain(doc *document.Document, slot int, span document.Range) (float64, []Reason) {
	work := w.workspaces.take(w.owner)
	work.load(doc)
	score, reasons := w.explain(work, slot, span)
	w.release(work)
	return score, heaviestFirst(reasons)
}

func (w *cascadeWeights) explain(work *cascadeWorkspace, slot int, span document.Range) (float64, []Reason) {
	var p pair
	if p.first, p.last = work.Tokens(work.graph, span); p.first == graph.None {
		return -2 * surest / winnow.One, nil
	}
	work.propose(&w.table, w.slots, fixed(w.Floor))
	for _, other := range work.pairs { // a pair that was not proposed ranks after all that were
		if int(other.slot) == slot {
			if other.run == p.run {
				break
			}
			p.rank++
		}
	}
	var reasons []Reason
	const share = tokenShare / winnow.One
	reasons, p.begin = voice{"begin", w.table.Table, slot*slotColumns + beginColumn, share}.explain(reasons, w.token.all, work.graph, p.first)
	reasons, p.end = voice{"end", w.table.Table, slot*slotColumns + endColumn, share}.explain(reasons, w.token.all, work.graph, p.last)
	work.describe([]pair{p})
	reasons, p.span = voice{"span", w.slots[slot].span, 0, spanShare / winnow.One}.explain(reasons, w.span, work.graph, 1)
	return p.score(), reasons
}
