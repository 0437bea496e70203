package document

import "github.com/thresh-ie/thresh/pkg/fault"

// Element is a piece of a document's structure.
type Element struct {
	Range
	Kind string // one of the Kind constants; in XML, the element's local name
	// Key is what the document calls this value: a header's name, the key of a "Key: value"
	// line, or the header of a cell's row.
	Key        string
	Column     string      // the header of a cell's column
	Attributes []Attribute // sorted by name, each name once
}

// Attribute is a name and value from the markup.
type Attribute struct{ Name, Value string }

// The kinds of element that the readers of text, mail, HTML and feeds make.
const (
	KindHeader     = "header" // the value of a mail header or of a feed item's field
	KindField      = "field"  // the value of a "Key: value" line
	KindHeading    = "heading"
	KindParagraph  = "paragraph"
	KindList       = "list"
	KindItem       = "item"
	KindTable      = "table"
	KindRow        = "row"
	KindCell       = "cell"
	KindEmphasis   = "emphasis"
	KindLink       = "link"
	KindQuote      = "quote"
	KindSignature  = "signature"
	KindForwarded  = "forwarded"
	KindAttachment = "attachment"
)

func checkNesting(elements []Element, whole Range) error {
	open := append(make([]Range, 0, 16), whole)
	for i, e := range elements {
		if e.Start >= e.End || !whole.Contains(e.Range) {
			return fault.New(fault.BadDocument, "element %d of the structure is empty or outside the text", i+1)
		}
		for open[len(open)-1].End <= e.Start {
			open = open[:len(open)-1]
		}
		if !open[len(open)-1].Contains(e.Range) || i > 0 && e.Start < elements[i-1].Start {
			return fault.New(fault.BadDocument, "element %d of the structure is out of order or crosses another", i+1)
		}
		if len(open) > MaxDepth {
			return fault.New(fault.TooLarge, "elements nest deeper than %d", MaxDepth)
		}
		open = append(open, e.Range)
	}
	return nil
}
