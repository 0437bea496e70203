package main

import (
	"cmp"
	"context"
	"fmt"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/text/read"
	"github.com/thresh-ie/thresh/pkg/wire"
)

type readCommand struct {
	documentFiles
	ArticleOnly bool `help:"Keep only the article of an HTML page."`
}

func (readCommand) Help() string {
	return `The text printed is the one that all offsets refer to. Add "spans" or "values" to a line, and it is a correction for "thresh teach".

Examples:

	thresh read announcement.eml
	thresh read inbox.mbox > to-label.jsonl`
}

func (c *readCommand) Run(ctx context.Context, std *streams) error {
	out, bad := std.output(), &refusals{std: std}
	step := std.progressBesideOutput("reading")
	for place, input := range c.inputs(ctx, std, bad) {
		items, err := wire.ReadInput(input, read.Options{ArticleOnly: c.ArticleOnly})
		if err != nil {
			bad.report(fmt.Errorf("%s: %w", place, err))
		}
		for _, item := range items {
			doc := wire.FromDocument(item.Document)
			err := out.print(&threshv1.Input{
				Id: item.ID, Text: doc.GetText(), Structure: doc.GetStructure(), Metadata: doc.GetMetadata(), Meta: input.GetMeta(),
				Annotations: doc.GetAnnotations(), Attachments: doc.GetAttachments(), Warnings: doc.GetWarnings(),
			})
			if err != nil {
				return err
			}
			step()
		}
	}
	return cmp.Or(ctx.Err(), bad.err())
}
