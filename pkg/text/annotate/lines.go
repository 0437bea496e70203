package annotate

import (
	"math/bits"

	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// Bucket groups counts, ever more coarsely: 0, 1, 2, 3-4, 5-7, 8-12, 13-20, 21-33, and more.
func Bucket(n uint32) uint32 {
	const firsts uint64 = 1<<1 | 1<<2 | 1<<3 | 1<<5 | 1<<8 | 1<<13 | 1<<21 | 1<<34
	return uint32(bits.OnesCount64(firsts << (63 - min(n, 63))))
}

// maxKeyTokens is the most tokens before the colon of a line's key.
const maxKeyTokens = 3

var colon = graph.Hash(":")

// Lines groups tokens into lines, and describes the layout.
//
// A line's key is the word before its first colon, if that comes early. A token opens its line's
// value if it follows that colon, and closes the line if it is the last. Its look is its shape
// with the gap before it.
type Lines struct {
	Places
	line                          *graph.Type
	gap, lower, shape, alphabetic *graph.Attribute
	look, opens, closes           *graph.Attribute
	key, layout, number           *graph.Attribute
	section, remaining, size      *graph.Attribute
	word, tokenLine, first, last  *graph.Edge
}

// Declare implements [graph.Annotator].
func (l *Lines) Declare(d *graph.Declarer) {
	l.Places, l.word = NewPlaces(d), d.Edge("token_word")
	word := d.Type("word")
	l.gap, l.lower, l.shape = d.Attribute(l.Token, "gap"), d.Attribute(word, "lower"), d.Attribute(word, "shape")
	l.alphabetic = d.Attribute(word, "alphabetic")

	l.line = d.NewType("line")
	l.look, l.opens, l.closes = d.NewAttribute(l.Token, "look"), d.NewAttribute(l.Token, "opens"), d.NewAttribute(l.Token, "closes")
	l.key, l.layout, l.number = d.NewAttribute(l.line, "key"), d.NewAttribute(l.line, "layout"), d.NewAttribute(l.line, "number")
	l.section, l.remaining, l.size = d.NewAttribute(l.line, "section"), d.NewAttribute(l.line, "remaining"), d.NewAttribute(l.line, "size")
	l.tokenLine = d.NewEdge(graph.Edge{Name: "token_line", From: l.Token, To: l.line})
	l.first, l.last = l.DeclareExtent(d, l.line)
	declareOrder(d, l.line)
}

// Annotate implements [graph.Annotator].
func (l *Lines) Annotate(g *graph.Graph) {
	gaps, words, shapes := g.Values(l.gap), g.Targets(l.word), g.Values(l.shape)
	lineOf, looks := g.Link(l.tokenLine)[:len(gaps)], g.Fill(l.look)[:len(gaps)]
	var lines uint32
	for i := 1; i < len(gaps); i++ {
		lines += bit(gaps[i] <= GapLineBreak)
		lineOf[i], looks[i] = lines, shapes[words[i]]+gaps[i]
	}
	g.SetCount(l.line, int(lines), 0)
	firsts, lasts := g.Link(l.first), g.Link(l.last)
	for i := 1; i < len(lineOf); i++ {
		lasts[lineOf[i]] = graph.Node(i)
	}
	opens, closes := g.Fill(l.opens), g.Fill(l.closes)
	clear(opens)
	clear(closes)
	keys, layouts, numbers := g.Fill(l.key), g.Fill(l.layout), g.Fill(l.number)
	sections, remaining, sizes := g.Fill(l.section), g.Fill(l.remaining), g.Fill(l.size)
	starts, ends, lowers, alphabetic := g.Values(l.Start), g.Values(l.End), g.Values(l.lower), g.Values(l.alphabetic)
	for line := uint32(1); line <= lines; line++ {
		first, last := lasts[line-1]+1, lasts[line]
		_, indent := measure(g.Doc.Text[ends[first-1]:starts[first]])
		firsts[line], closes[last] = first, 1
		keys[line], layouts[line], numbers[line] = 0, Bucket(uint32(indent/3))<<1|gaps[first], Bucket(line)
		for i := first + 1; i <= min(last, first+maxKeyTokens); i++ {
			if lowers[words[i]] == colon && alphabetic[words[i-1]] != 0 {
				if keys[line] = lowers[words[i-1]]; i < last {
					opens[i+1] = 1
				}
				break
			}
		}
		if sections[line] = keys[line]; keys[line] == 0 && gaps[first] != GapBlankLine {
			sections[line] = sections[line-1]
		}
		remaining[line], sizes[line] = Bucket(lines-line), Bucket(last-first+1)
	}
}
