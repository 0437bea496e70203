// Command accuracy measures the default recipe on the corpora in the shared folder, prints a
// Markdown table, and fails if a figure misses its target.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
)

func main() {
	only := flag.String("only", "", "measure only the rows that match this regular expression")
	orders := flag.Int("orders", 10, "how many of the seminars' ten orders to use")
	recipe := flag.String("recipe", "", "a recipe's YAML file, in place of the default")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *only, *orders, *recipe); err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, only string, orders int, recipeFile string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	b := &bench{orders: orders}
	if recipeFile != "" {
		yaml, err := os.ReadFile(recipeFile)
		if err != nil {
			return err
		}
		b.recipe = string(yaml)
	}
	fmt.Fprintln(out, "| Measure | Thresh | Target |\n|---|---|---|")
	missed := 0
	for _, e := range experiments() {
		if !wanted.MatchString(e.name) {
			continue
		}
		figures, err := e.measure(ctx, b)
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		for _, f := range figures {
			fmt.Fprintf(out, "| %s, %s | %.1f | %s |\n", e.name, f.name, f.value, f.target())
			if f.missed() {
				missed++
			}
		}
	}
	if missed > 0 {
		return fmt.Errorf("%d of the figures missed their targets", missed)
	}
	return nil
}

// experiment is some runs that give one or more figures.
type experiment struct {
	name    string
	measure func(context.Context, *bench) ([]figure, error)
}

// figure is a row of the table. A bound of zero is none.
type figure struct {
	name               string
	value, least, most float64
}

func (f figure) missed() bool {
	return f.least != 0 && f.value < f.least || f.most != 0 && f.value > f.most
}

func (f figure) target() (text string) {
	if f.least != 0 {
		text = fmt.Sprintf("at least %g", f.least)
	} else if f.most != 0 {
		text = fmt.Sprintf("at most %g", f.most)
	}
	if f.missed() {
		text += " (missed)"
	}
	return text
}
