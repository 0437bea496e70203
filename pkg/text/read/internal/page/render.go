package page

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/draft"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/layout"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/markup"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/table"
)

type renderer struct {
	draft.Draft
	base     *url.URL
	linkRoom int // bytes left for targets, which a long base would multiply

	bold, keepLines bool // inherited from the elements around
	light           int  // counts the pieces of text that were not bold
	blocks, tables  int  // count those that had text
	term            string
	above           table.Headers      // of the last table
	captioned       []document.Element // values under a bold line in a cell
}

func newRenderer(text string, base *url.URL) *renderer {
	return &renderer{base: base, linkRoom: 4*len(text) + markup.MaxLink}
}

func (r *renderer) finish(options layout.Options) (*document.Document, error) {
	doc, err := r.Finish()
	if err != nil {
		return nil, err
	}
	options.Rendered = true
	doc.Structure = draft.Merge(draft.Merge(doc.Structure, r.captioned), layout.Recognise(doc.Text, options))
	return doc, nil
}

func (r *renderer) children(n *html.Node) {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		r.node(child)
	}
}

func (r *renderer) node(n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		if (r.keepLines && r.Lines(n.Data) || !r.keepLines && r.Words(n.Data)) && !r.bold {
			r.light++
		}
	case n.Type == html.ElementNode && !isUnseen(n.DataAtom):
		r.styled(n, func(l look) { r.element(n, l) })
	}
}

// styled calls write with n's look in force, unless n is hidden.
func (r *renderer) styled(n *html.Node, write func(look)) {
	l := lookOf(n)
	if l.hidden {
		return
	}
	bold, keepLines := r.bold, r.keepLines
	r.bold = bold || l.bold || n.DataAtom == atom.B || n.DataAtom == atom.Strong
	r.keepLines = keepLines || l.keepLines
	write(l)
	r.bold, r.keepLines = bold, keepLines
}

func (r *renderer) element(n *html.Node, l look) {
	inside := func() { r.children(n) }
	if n.DataAtom == atom.Pre {
		inside = func() { r.preformatted(n) }
	}
	if l.kind != "" || n.DataAtom == atom.Blockquote {
		r.zone(l.kind, inside)
		return
	}
	switch n.DataAtom {
	case atom.Br:
		r.Break()
	case atom.Hr:
		r.Gap(draft.Paragraph)
	case atom.P, atom.Pre:
		gap := draft.Paragraph
		if strings.HasPrefix(attribute(n, "class"), "Mso") { // Outlook's lines, which have no margin
			gap = draft.Line
		}
		r.paragraph(gap, inside)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.above = table.Headers{}
		r.block(document.Element{Kind: document.KindHeading}, draft.Paragraph, inside)
	case atom.Ul, atom.Ol, atom.Menu:
		r.block(document.Element{Kind: document.KindList}, draft.Line, inside)
	case atom.Li:
		r.block(document.Element{Kind: document.KindItem}, draft.Line, inside)
	case atom.Dt:
		start := r.Len()
		r.block(document.Element{Kind: document.KindItem}, draft.Line, inside)
		r.term = table.Label(r.Text()[start:])
	case atom.Dd:
		r.block(document.Element{Kind: document.KindField, Key: r.term}, draft.Line, inside)
	case atom.Table:
		r.table(n)
	case atom.Button, atom.Label:
		r.Gap(draft.Space)
		inside()
		r.Gap(draft.Space)
	default:
		if l.block || isBlock(n.DataAtom) && !l.inline {
			r.paragraph(draft.Line, func() { r.inline(n, l) })
		} else {
			r.inline(n, l)
		}
	}
}

func (r *renderer) inline(n *html.Node, l look) {
	var e document.Element
	switch n.DataAtom {
	case atom.B, atom.Strong, atom.I, atom.Em, atom.U, atom.Mark:
		e.Kind = document.KindEmphasis
	case atom.A:
		if target := attribute(n, "href"); target != "" {
			e.Kind = document.KindLink
			if len(target) <= markup.MaxLink && r.linkRoom > 0 {
				e.Attributes = []document.Attribute{{Name: "href", Value: markup.Resolve(r.base, target)}}
				r.linkRoom -= len(e.Attributes[0].Value)
			}
		}
	default:
		if l.bold || l.italic {
			e.Kind = document.KindEmphasis
		}
	}
	if e.Kind == "" {
		r.children(n)
		return
	}
	index := r.Open(e)
	r.children(n)
	r.Close(index)
}

// block writes an element on lines of its own. It returns its index, or -1 if it had no text.
func (r *renderer) block(e document.Element, gap draft.Gap, inside func()) int {
	r.Gap(gap)
	index := r.Open(e)
	inside()
	r.Gap(gap)
	if !r.Close(index) {
		return -1
	}
	r.blocks++
	return index
}

// paragraph writes a block, which is an element only if no other block lies in it.
func (r *renderer) paragraph(gap draft.Gap, inside func()) {
	before := r.blocks
	if index := r.block(document.Element{Kind: document.KindParagraph}, gap, inside); r.blocks > before+1 {
		r.Elements[index].Kind = ""
	}
}

// zone writes a quote, signature or forwarded mail. Programs mark a forward as a quote, with a
// line at or before its start that says otherwise.
func (r *renderer) zone(kind string, inside func()) {
	if kind == "" {
		kind = document.KindQuote
	}
	index := r.block(document.Element{Kind: kind}, draft.Line, inside)
	if index < 0 || kind != document.KindQuote {
		return
	}
	const reach = 100 // bytes, enough for such a line
	text, start := r.Text(), r.Elements[index].Start
	first, _, _ := strings.Cut(text[start:min(start+reach, len(text))], "\n")
	before := strings.TrimSpace(text[max(0, start-reach):start])
	if layout.AnnouncesForward(first) || layout.AnnouncesForward(before[strings.LastIndexByte(before, '\n')+1:]) {
		r.Elements[index].Kind = document.KindForwarded
	}
}

// preformatted writes a pre element as the plain text that it is.
func (r *renderer) preformatted(n *html.Node) {
	var text strings.Builder
	var gather func(*html.Node)
	gather = func(n *html.Node) {
		for child := range n.ChildNodes() {
			switch {
			case child.Type == html.TextNode:
				text.WriteString(child.Data)
			case child.DataAtom == atom.Br:
				text.WriteByte('\n')
			case !isUnseen(child.DataAtom) && !lookOf(child).hidden:
				gather(child)
			}
		}
	}
	gather(n)
	before := r.Len()
	if r.Plain(text.String(), layout.Options{}); r.Len() > before {
		r.light++
		r.blocks++
	}
}
