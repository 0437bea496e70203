package annotate

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// A marked token's place in its match.
const (
	markInside = 1 + iota
	markFirst
	markLast
	markOnly
)

// marks is an attribute of tokens that gives their places in matches, and is zero outside them.
type marks struct {
	Places
	name      string
	attribute *graph.Attribute
}

func (m *marks) Declare(d *graph.Declarer) {
	m.Places = NewPlaces(d)
	m.attribute = d.NewAttribute(m.Token, m.name)
}

// blank returns the attribute's column, with nothing marked.
func (m *marks) blank(g *graph.Graph) []uint32 {
	column := g.Fill(m.attribute)
	clear(column)
	return column
}

func placeIn(token, first, last graph.Node) uint32 {
	return markInside + bit(token == first) + 2*bit(token == last)
}

func mark(column []uint32, first, last graph.Node) {
	for token := first; token <= last && first != graph.None; token++ {
		column[token] = placeIn(token, first, last)
	}
}

// maxEntryTokens is the longest entry of a word list.
const maxEntryTokens = 32

// wordList is a trie of its entries' tokens in lower case.
type wordList struct {
	marks
	word   *graph.Edge
	lower  *graph.Attribute
	steps  map[[2]uint32]uint32 // from a state and a token's hash to the next state; the first is zero
	ending []bool               // by state
}

// NewWordList returns an annotator that marks the entries of a list, in any letter case and with
// any white space between their tokens. From left to right, the longest entry wins.
func NewWordList(name string, entries []string) (graph.Annotator, error) {
	l := &wordList{marks: marks{name: name}, steps: map[[2]uint32]uint32{}, ending: []bool{false}}
	var tokens cutter
	var word spelling
	for _, entry := range entries {
		if tokens.cut(entry); tokens.tokens > maxEntryTokens {
			return nil, fmt.Errorf("the entry %.40q… has more than %d tokens", entry, maxEntryTokens)
		}
		state := uint32(0)
		for i := 1; i <= tokens.tokens; i++ {
			word.describe(entry[tokens.starts[i]:tokens.ends[i]])
			step := [2]uint32{state, word.lowerHash}
			if state = l.steps[step]; state == 0 {
				state = uint32(len(l.ending))
				l.steps[step], l.ending = state, append(l.ending, false)
			}
		}
		l.ending[state] = true
	}
	return l, nil
}

func (l *wordList) Cost() int { return 20 }

func (l *wordList) Declare(d *graph.Declarer) {
	l.marks.Declare(d)
	l.word, l.lower = d.Edge("token_word"), d.Attribute(d.Type("word"), "lower")
}

func (l *wordList) Annotate(g *graph.Graph) {
	column, words, lowers := l.blank(g), g.Targets(l.word), g.Values(l.lower)
	for first := graph.Node(1); int(first) < len(words); first++ {
		last := graph.None
		for token, state := first, uint32(0); int(token) < len(words); token++ {
			if state = l.steps[[2]uint32{state, lowers[words[token]]}]; state == 0 {
				break
			}
			if l.ending[state] {
				last = token
			}
		}
		if last != graph.None {
			mark(column, first, last)
			first = last
		}
	}
}

// maxLineBytes is the longest stretch of a line that a pattern is matched against at once.
// Finding all matches can take time that grows with the square of this.
const maxLineBytes = 1024

type pattern struct {
	marks
	expression *regexp.Regexp
	size       int
}

// NewPattern returns an annotator that marks the tokens that a regular expression's matches touch.
// It is matched against each line.
func NewPattern(name, expression string) (graph.Annotator, error) {
	if len(expression) > maxLineBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxLineBytes)
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	p := &pattern{marks: marks{name: name}, size: len(program.Inst)}
	if p.size > maxLineBytes {
		return nil, errors.New("it is too large once its repetitions are multiplied out")
	}
	p.expression, err = regexp.Compile(expression)
	return p, err
}

// Cost reckons with five bytes for each token.
func (p *pattern) Cost() int { return 5 * p.size }

func (p *pattern) Annotate(g *graph.Graph) {
	column, text := p.blank(g), g.Doc.Text
	for at := 0; at < len(text); {
		line, length := nextLine(text[at:])
		for _, match := range p.expression.FindAllStringIndex(line, -1) {
			if match[0] < match[1] {
				first, last := p.Tokens(g, document.Range{Start: at + match[0], End: at + match[1]})
				mark(column, first, last)
			}
		}
		at += length
	}
}

// nextLine returns the first line, or its beginning up to a space if it is long, and how many bytes that used.
func nextLine(text string) (line string, length int) {
	line = text[:min(len(text), maxLineBytes)]
	end := strings.IndexAny(line, "\r\n")
	if end < 0 && len(line) < len(text) {
		end = strings.LastIndexByte(line, ' ')
	}
	if end < 0 {
		return line, len(line)
	}
	return line[:end], end + 1
}

type annotationMarks struct {
	marks
	around, first, last *graph.Edge
	kind, value         *graph.Attribute
}

// NewAnnotationMarks returns an annotator that marks a document's annotations of one type, which
// is also its name. The marks differ by the annotations' values. It needs [Annotations].
func NewAnnotationMarks(name string) graph.Annotator {
	return &annotationMarks{marks: marks{name: name}}
}

func (a *annotationMarks) Declare(d *graph.Declarer) {
	a.marks.Declare(d)
	annotation := d.Type("annotation")
	a.around, a.first, a.last = d.Edge("token_annotation"), d.Edge("annotation_first"), d.Edge("annotation_last")
	a.kind, a.value = d.Attribute(annotation, "kind"), d.Attribute(annotation, "value")
}

func (a *annotationMarks) Annotate(g *graph.Graph) {
	column, around, firsts, lasts := a.blank(g), g.Lists(a.around), g.Targets(a.first), g.Targets(a.last)
	wanted, kinds, values := graph.Hash(a.name), g.Values(a.kind), g.Values(a.value)
	for token := range graph.Node(len(column)) {
		for _, n := range around.Of(token) {
			if kinds[n] == wanted {
				column[token] = values[n]<<3 | placeIn(token, firsts[n], lasts[n])
			}
		}
	}
}
