package layouts

import (
	"slices"
	"strings"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/internal/label"
	"github.com/thresh-ie/thresh/pkg/learn/internal/words"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// A sender uses one template for an order, its shipping notice and its cancellation, and only a
// line or two tell them apart. So a layout also remembers the wording of whole lines.
const (
	maxFixedLines, maxKeys = 64, 64
	maxFixedWords          = 12 // of one line
	// A line's first openingWords count by themselves too, since it may go on with a name.
	openingWords = 3
)

// fixedLines returns sorted hashes of how an example's lines begin, up to their first number or filler.
// Of the headers it takes only the subject, since the others change when a mail is forwarded.
func (o *outline) fixedLines(doc *document.Document) (hashes []uint32) {
	headers, start := label.HeadersOf(doc), o.firstOwnWord(doc)
	for _, l := range o.lines {
		first := l.first
		if first <= start && start > 0 {
			continue
		}
		if headers.Overlap(o.rangeOf(l.run)) {
			if !strings.EqualFold(doc.Slice(o.rangeOf(run{first, first})), "subject") {
				continue
			}
			first = l.labelEnd + 1
		}
		var hash uint32
		for i := first; i <= l.last && i < first+maxFixedWords; i++ {
			if o.variable[i] || o.text.Words[i].Class == words.Digits {
				break
			}
			hash = graph.Mix(hash, o.text.Words[i].Hash)
			if i+1-first == openingWords {
				hashes = append(hashes, hash)
			}
		}
		if hash != 0 {
			hashes = append(hashes, hash)
		}
		if len(hashes) >= maxFixedLines {
			break
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// linesFound says for each of some fixed lines whether the document has it, at the start of a line or after a label.
func (o *outline) linesFound(hashes []uint32) []bool {
	found := make([]bool, len(hashes))
	var sought hashSet // spares most look-ups a search
	sought.reset(len(hashes))
	for _, hash := range hashes {
		sought.add(hash)
	}
	for _, l := range o.lines {
		for _, first := range [...]int{l.first, l.labelEnd + 1} {
			var hash uint32
			for i := first; i <= l.last && i < first+maxFixedWords; i++ {
				hash = graph.Mix(hash, o.text.Words[i].Hash)
				if sought.count(hash) == 0 {
					continue
				}
				if at, ok := slices.BinarySearch(hashes, hash); ok {
					found[at] = true
				}
			}
		}
	}
	return found
}

// newKeys returns the labels that a layout does not know, of the lines in the body that have a key and a
// value and hold none of the fillers.
func (o *outline) newKeys(doc *document.Document, layout *threshv1.Layout, fillers []run) (keys []uint32) {
	var headers label.Headers
	for i, filled := range o.filledLines(fillers) {
		l := &o.lines[i]
		if filled || l.labelEnd > l.last || slices.Contains(layout.Keys, l.label) {
			continue
		}
		next := o.text.Words[l.labelEnd]
		if doc.Text[next.Start] != ':' && (next.Gap != annotate.GapWide || l.cells != 2) {
			continue
		}
		if headers == nil {
			headers = label.HeadersOf(doc)
		}
		if !headers.Overlap(o.rangeOf(l.run)) && !slices.Contains(keys, l.label) && len(keys) < maxKeys {
			keys = append(keys, l.label)
		}
	}
	return keys
}

// learnWording keeps the fixed lines that an example has too, and adds its keys.
func (o *outline) learnWording(doc *document.Document, layout *threshv1.Layout, fillers []run) {
	if layout.Examples == 1 {
		layout.FixedLines = o.fixedLines(doc)
	}
	var kept []uint32
	for i, found := range o.linesFound(layout.FixedLines) {
		if found {
			kept = append(kept, layout.FixedLines[i])
		}
	}
	layout.FixedLines = kept
	layout.Keys = keepLast(append(layout.Keys, o.newKeys(doc, layout, fillers)...), maxKeys)
	layout.Quoted = layout.Quoted || isQuoted(doc)
}

// isReworded says whether a document lacks a line that all of its layout's examples had, or is quoted in
// a reply as none of them was. A few examples may have had a greeting or a month in common by chance.
func (m *match) isReworded(doc *document.Document) bool {
	const leastExamples = provenStreak + 1
	return m.layout.Examples >= leastExamples && m.lacksLine || !m.layout.Quoted && isQuoted(doc)
}

// isQuoted says whether most of a document is a quotation.
func isQuoted(doc *document.Document) bool { return mostOf(doc, document.KindQuote) != nil }

// mostOf returns the innermost element of a kind that holds most of the text, or nil.
func mostOf(doc *document.Document, kind string) (innermost *document.Element) {
	for i := range doc.Structure {
		if e := &doc.Structure[i]; e.Kind == kind && e.End-e.Start > len(doc.Text)/2 {
			innermost = e
		}
	}
	return innermost
}

// firstOwnWord returns the word with which a forwarded mail begins, or else 0.
func (o *outline) firstOwnWord(doc *document.Document) (first int) {
	if forwarded := mostOf(doc, document.KindForwarded); forwarded != nil {
		first, _ = o.text.Overlapping(forwarded.Range)
	}
	return first
}
