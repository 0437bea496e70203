package read

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/layout"
)

// Plain returns text, exactly as it is, with the structure that its layout shows.
func Plain(text string) (*document.Document, error) {
	doc := &document.Document{Text: text, Metadata: map[string]string{document.MetadataFormat: "text"}}
	if len(text) <= document.MaxTextBytes {
		doc.Structure = layout.Recognise(text, layout.Options{})
	}
	if err := doc.Check(); err != nil {
		return nil, err
	}
	return doc, nil
}

func readText(content []byte) (*document.Document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	return Plain(string(text))
}
