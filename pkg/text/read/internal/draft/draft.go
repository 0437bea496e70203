// Package draft builds a document's text and structure together, from the front.
package draft

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/layout"
)

// Gap is white space between two pieces of text. Of several in a row, the widest is written;
// none is written at either end of the text.
type Gap uint8

// The gaps, narrowest first.
const (
	None Gap = iota
	Space
	Tab
	Line
	Paragraph
)

var gapText = [...]string{"", " ", "\t", "\n", "\n\n"}

// maxWarnings bounds the warnings of one document.
const maxWarnings = 20

// Draft is a document being written. The zero value is empty. Past a limit of the document it
// stops growing, and Finish returns the error.
type Draft struct {
	// Elements may be changed in place. One with no Kind is left out of the document.
	Elements    []document.Element
	Metadata    map[string]string
	Attachments []document.Attachment
	Warnings    []string

	text   strings.Builder
	gap    Gap
	held   bool // the gap is final
	placed int  // elements from here on wait for their first text
	err    error
}

// Text returns what has been written. It does not copy.
func (d *Draft) Text() string { return d.text.String() }

// Len is the length of Text.
func (d *Draft) Len() int { return d.text.Len() }

// Gap asks for white space before the next text.
func (d *Draft) Gap(gap Gap) {
	if !d.held {
		d.gap = max(d.gap, gap)
	}
}

// Break ends a line. A second one leaves a blank line.
func (d *Draft) Break() { d.Gap(min(max(d.gap+1, Line), Paragraph)) }

// Hold fixes the gap before the next text, whatever else is asked for until then or until Release.
func (d *Draft) Hold(gap Gap) {
	if !d.held {
		d.gap, d.held = gap, true
	}
}

// Release replaces the waiting gap, held or not.
func (d *Draft) Release(gap Gap) { d.gap, d.held = gap, false }

// Open begins an element at the next text, and returns its index for Close.
func (d *Draft) Open(e document.Element) int {
	if len(d.Elements) == cap(d.Elements) {
		d.Elements = slices.Grow(d.Elements, len(d.Elements)+8) // append would grow a large slice by only a quarter
	}
	d.Elements = append(d.Elements, e)
	return len(d.Elements) - 1
}

// Close ends the innermost open element. If it has no text, Close removes it and returns false.
func (d *Draft) Close(index int) bool {
	if index >= d.placed {
		d.Elements = d.Elements[:index]
		return false
	}
	d.Elements[index].End = d.text.Len()
	return true
}

// Write adds valid UTF-8 as it is.
func (d *Draft) Write(text string) {
	if text == "" || !d.fits(len(text), 0) {
		return
	}
	if d.gap != None && d.text.Len() > 0 {
		d.text.WriteString(gapText[d.gap])
	}
	d.gap, d.held = None, false
	for ; d.placed < len(d.Elements); d.placed++ {
		d.Elements[d.placed].Start = d.text.Len()
	}
	d.text.Grow(len(text)) // doubles, where WriteString would add a quarter
	d.text.WriteString(text)
}

func (d *Draft) fits(bytes, elements int) bool {
	switch {
	case d.err != nil:
	case d.text.Len()+bytes > document.MaxTextBytes:
		d.err = fault.New(fault.TooLarge, "the text is longer than the limit of %d MiB", document.MaxTextBytes>>20)
	case len(d.Elements)+elements > document.MaxElements:
		d.err = fault.New(fault.TooLarge, "the document has more than %d elements", document.MaxElements)
	}
	return d.err == nil
}

// Words adds text as a browser shows it: a run of white space is one space, and invisible
// padding is left out. It returns whether there was anything to show.
func (d *Draft) Words(text string) bool {
	before, start := d.Len(), 0
	for at := 0; at < len(text); {
		c := text[at]
		if c-'!' <= '~'-'!' || c == ' ' && at > start && at+1 < len(text) && text[at+1]-'!' <= '~'-'!' {
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		space, unseen := isSpace(r), r == '\u00ad' || r == '\u200b' || r == '\ufeff' || r == '\u034f' || r == '\x7f' ||
			at == start && (r == '\u200c' || r == '\u200d') // within a word, these two are spelling
		if space || unseen {
			d.Write(text[start:at])
			start = at + size
		}
		if space {
			d.Gap(Space)
		}
		at += size
	}
	d.Write(text[start:])
	return d.Len() > before
}

func isSpace(r rune) bool { return r <= ' ' || r == '\u00a0' || r >= '\u2000' && r <= '\u200a' }

// Lines is Words, but keeps the line breaks within text.
func (d *Draft) Lines(text string) bool {
	wrote, breaks := false, 0
	for line := range strings.Lines(text) {
		if wrote && strings.TrimSpace(line) != "" {
			d.Gap(Line + Gap(min(breaks, 1)))
		}
		if breaks++; d.Words(line) {
			wrote, breaks = true, 0
		}
	}
	return wrote
}

// Plain adds a plain text with the structure of its layout. Its line ends become LF, and blank
// lines around it are dropped.
func (d *Draft) Plain(text string, options layout.Options) {
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	text = strings.TrimRight(text, " \t\n\x00")
	margin := len(text) - len(strings.TrimLeft(text, " \t\n"))
	text = text[strings.LastIndexByte(text[:margin], '\n')+1:]
	if d.fits(len(text), 0) {
		d.Append(&document.Document{Text: text, Structure: layout.Recognise(text, options)})
	}
}

// Append adds the text and structure of a document.
func (d *Draft) Append(part *document.Document) {
	if d.Write(part.Text); !d.fits(0, len(part.Structure)) || part.Text == "" {
		return
	}
	first, shift := len(d.Elements), d.Len()-len(part.Text)
	d.Elements = append(d.Elements, part.Structure...)
	for i := first; i < len(d.Elements); i++ {
		d.Elements[i].Start += shift
		d.Elements[i].End += shift
	}
	d.placed = len(d.Elements)
}

// Field adds the line "name: value", unless value is empty. The element is the value, which
// Field returns as written.
func (d *Draft) Field(kind, name, value string) string {
	if strings.TrimSpace(value) == "" {
		return ""
	}
	d.Gap(Line)
	d.Write(name)
	d.Write(":")
	d.Gap(Space)
	index := d.Open(document.Element{Kind: kind, Key: name})
	d.Words(value)
	d.Gap(Line)
	if !d.Close(index) {
		return ""
	}
	return strings.Clone(d.Text()[d.Elements[index].Start:])
}

// Note sets a metadata key, unless value is empty.
func (d *Draft) Note(key, value string) {
	if d.Metadata == nil {
		d.Metadata = map[string]string{}
	}
	if value != "" {
		d.Metadata[key] = strings.ToValidUTF8(value, "\ufffd")
	}
}

// Warn records a warning, unless it is empty or known.
func (d *Draft) Warn(warning string) {
	warning = strings.ToValidUTF8(warning, "\ufffd")
	if warning != "" && len(d.Warnings) < maxWarnings && !slices.Contains(d.Warnings, warning) {
		d.Warnings = append(d.Warnings, warning)
	}
}

// Finish returns the document, which the caller must Check. Every element must be closed.
func (d *Draft) Finish() (*document.Document, error) {
	if d.err != nil {
		return nil, d.err
	}
	return &document.Document{
		Text:      d.Text(),
		Structure: slices.DeleteFunc(d.Elements, func(e document.Element) bool { return e.Kind == "" }),
		Metadata:  d.Metadata, Attachments: d.Attachments, Warnings: d.Warnings,
	}, nil
}
