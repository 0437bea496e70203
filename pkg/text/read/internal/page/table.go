package page

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/draft"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/table"
)

// grid is a table being written.
type grid struct {
	headers table.Headers
	tall    []tallCell   // cells that reach into later rows, from the left
	row     []table.Cell // scratch
	frame   []int        // its own elements: table, rows and cells
	leaves  []int        // the cells with no block in them
	data    bool         // it relates cells to each other, and is not only layout
}

type tallCell struct {
	table.Cell
	rows int // still to come
}

// table writes each row on a line, with a tab between cells. A table with one cell to a row only
// arranges the page, and leaves no trace.
func (r *renderer) table(n *html.Node) {
	var g grid
	index := r.block(document.Element{Kind: document.KindTable}, draft.Line, func() { r.rows(n, &g) })
	if index < 0 {
		return
	}
	if g.data {
		r.tables++
		if g.headers.Started() {
			r.above = g.headers
		}
		return
	}
	for _, own := range append(g.frame, index) {
		r.Elements[own].Kind = ""
	}
	for _, leaf := range g.leaves {
		r.Elements[leaf].Kind = document.KindParagraph
	}
}

func (r *renderer) rows(parent *html.Node, g *grid) {
	for n := range parent.ChildNodes() {
		switch n.DataAtom {
		case atom.Thead, atom.Tbody, atom.Tfoot:
			r.styled(n, func(look) { r.rows(n, g) })
			g.tall = nil
		case atom.Tr:
			r.styled(n, func(look) {
				if index := r.block(document.Element{Kind: document.KindRow}, draft.Line, func() { r.row(n, g) }); index >= 0 {
					g.frame = append(g.frame, index)
				}
			})
		case atom.Caption:
			r.styled(n, func(look) {
				r.block(document.Element{Kind: document.KindHeading}, draft.Line, func() { r.children(n) })
			})
		}
	}
}

func (r *renderer) row(tr *html.Node, g *grid) {
	above := g.tall
	g.tall, g.row = nil, g.row[:0]
	column, written := 0, 0
	keep := func(cell table.Cell, rows int) {
		if cell.Text != "" {
			g.row = append(g.row, cell)
		}
		if cell.Element = -1; rows > 0 && cell.At < table.MaxColumns {
			g.tall = append(g.tall, tallCell{cell, rows})
		}
		column = max(column, cell.At+cell.Span)
	}
	between := draft.Tab
	for n := range tr.ChildNodes() {
		if n.DataAtom != atom.Td && n.DataAtom != atom.Th {
			continue
		}
		for ; len(above) > 0 && above[0].At <= column; above = above[1:] {
			keep(above[0].Cell, above[0].rows-1)
		}
		r.styled(n, func(look) {
			if written > 0 {
				r.Hold(between)
			}
			cell, nests := r.cell(n, g)
			cell.At, cell.Span = column, span(n, "colspan")
			keep(cell, span(n, "rowspan")-1)
			if cell.Text != "" {
				if written, between = written+1, draft.Tab; nests {
					between = draft.Line
				}
			}
		})
	}
	for _, cell := range above {
		keep(cell.Cell, cell.rows-1)
	}
	if written > 0 {
		r.Release(draft.Line)
		r.label(g)
	}
}

func (r *renderer) label(g *grid) {
	if !g.headers.Started() && len(g.row) > 1 {
		g.headers = r.above.Continue(len(g.row))
	}
	g.headers.Row(g.row)
	for _, cell := range g.row {
		if cell.Element >= 0 {
			r.Elements[cell.Element].Key, r.Elements[cell.Element].Column = cell.Key, cell.Column
		}
		g.data = g.data || len(g.row) > 1 || cell.Column != ""
	}
}

// cell writes a cell, and says whether a table of several rows lies in it.
func (r *renderer) cell(n *html.Node, g *grid) (cell table.Cell, nests bool) {
	light, blocks, tables := r.light, r.blocks, r.tables
	index := r.Open(document.Element{Kind: document.KindCell})
	r.children(n)
	if !r.Close(index) {
		return cell, false
	}
	g.frame = append(g.frame, index)
	if r.blocks == blocks {
		g.leaves = append(g.leaves, index)
	}
	place := r.Elements[index].Range
	// Enough to see that it is too long for a label, and whether it has several lines.
	cell = table.Cell{Text: r.Text()[place.Start:min(place.End, place.Start+2*table.MaxLabel)], Element: index}
	first, _, tall := strings.Cut(cell.Text, "\n")
	switch {
	case n.DataAtom == atom.Th || n.Parent.Parent.DataAtom == atom.Thead:
		cell.Mark = table.Header
	case r.light == light:
		cell.Mark = table.Bold
	case tall && r.tables == tables:
		r.caption(index, first)
	}
	return cell, tall && r.tables > tables
}

// caption makes a cell's first line the key of the rest, if it is emphasised or a heading, as
// in "<b>Ship to</b><br>Ana Berg".
func (r *renderer) caption(cell int, first string) {
	place := r.Elements[cell].Range
	line := document.Range{Start: place.Start, End: place.Start + len(first)}
	inside := r.Elements[cell+1 : min(cell+5, len(r.Elements))]
	if len(r.captioned) > 0 && r.captioned[len(r.captioned)-1].Start >= place.Start || !slices.ContainsFunc(inside, func(e document.Element) bool {
		return e.Range == line && (e.Kind == document.KindEmphasis || e.Kind == document.KindHeading)
	}) {
		return
	}
	rest := strings.TrimLeft(r.Text()[line.End:place.End], "\n")
	value, _, _ := strings.Cut(rest, "\n\n")
	if key := table.Label(first); key != "" && value != "" {
		start := place.End - len(rest)
		r.captioned = append(r.captioned, document.Element{
			Range: document.Range{Start: start, End: start + len(value)}, Kind: document.KindField, Key: key,
		})
	}
}

// span returns a colspan or rowspan within the bounds of the HTML standard.
func span(n *html.Node, name string) int {
	const most = 1000
	written := attribute(n, name)
	if written == "" {
		return 1
	}
	count, err := strconv.Atoi(strings.TrimSpace(written))
	if err == nil && count == 0 && name == "rowspan" { // to the end of the section
		return most
	}
	return min(max(count, 1), most)
}
