package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/thresh-ie/thresh/bench/internal/page"
)

// marker names the table's place in the page.
const marker = "accuracy"

// figure is a row of the table. A bound or a peer's figure of zero is none.
type figure struct {
	name               string
	value, least, most float64
	crfsuite           float64
	cost               bool // less is better, as it is for any figure that has a most
}

// shown is the value as the table has it.
func (f figure) shown() float64 { return math.Round(10*f.value)/10 + 0 } // the sum turns -0 into 0

func (f figure) worseThan(other float64) bool {
	if f.cost || f.most != 0 {
		return f.shown() > other
	}
	return f.shown() < other
}

func (f figure) target() (text string) {
	switch {
	case f.least != 0:
		text = fmt.Sprintf("at least %g", f.least)
	case f.most != 0:
		text = fmt.Sprintf("at most %g", f.most)
	default:
		return ""
	}
	if f.worseThan(max(f.least, f.most)) {
		text += " (missed)"
	}
	return text
}

func table(figures []figure) string {
	var text strings.Builder
	text.WriteString("| Measure | Thresh | CRFsuite | Target |\n|---|---|---|---|\n")
	for _, f := range figures {
		peer := ""
		if f.crfsuite != 0 {
			peer = fmt.Sprintf("%.1f", f.crfsuite)
		}
		fmt.Fprintf(&text, "| %s | %.1f | %s | %s |\n", f.name, f.shown(), peer, f.target())
	}
	return text.String()
}

func writeRecord(path string, figures []figure) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := page.Replace(string(old), marker, table(figures))
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// checkRecord names each figure that is worse than the page's table says, or is not in it.
func checkRecord(path string, figures []figure) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var faults []error
	for _, f := range figures {
		_, row, _ := strings.Cut(string(text), "\n| "+f.name+" | ")
		cell, _, _ := strings.Cut(row, " |")
		if recorded, err := strconv.ParseFloat(cell, 64); err != nil {
			faults = append(faults, fmt.Errorf("%s: %s has no such figure; run make accuracy", f.name, path))
		} else if f.worseThan(recorded) {
			faults = append(faults, fmt.Errorf("%s: %.1f is worse than the %.1f in %s", f.name, f.shown(), recorded, path))
		}
	}
	return errors.Join(faults...)
}
