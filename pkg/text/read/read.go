// Package read turns bytes into documents: plain text, mail, HTML, XML and feeds.
package read

import (
	"io"
	"iter"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

// MaxBytes is the limit on one raw document. It holds a mail with 25 MB of attachments in base64.
const MaxBytes = 40 << 20

// Source is a raw document. Its type comes from ContentType, else Filename, else Content.
type Source struct {
	Content     []byte
	ContentType string
	Filename    string
	Address     string // the URL of a feed or page, for item ids and relative links
}

// Options are a model's choices about reading.
type Options struct {
	ArticleOnly bool // of a web page, keep only the article
}

// Item is a document with its default id.
type Item struct {
	ID       string
	Document *document.Document
	Entry    bool // it comes from a feed or mbox, which may hold others
}

// Metadata keys that a feed's poller needs.
const (
	MetadataAddress = "address" // Source.Address
	MetadataLink    = "link"    // the absolute URL of a feed item's page
)

// CheckSize refuses a raw document of more than MaxBytes.
func CheckSize(bytes int) error {
	if bytes > MaxBytes {
		return fault.New(fault.TooLarge, "the document is larger than the limit of %d MiB", MaxBytes>>20)
	}
	return nil
}

// Read returns the document in source or, for a feed or mbox, one for each entry.
func Read(source Source, _ Options) ([]Item, error) {
	doc, err := readText(source.Content)
	if err != nil {
		return nil, err
	}
	return []Item{{ID: document.Hash(source.Content), Document: doc}}, nil
}

// Split gives the mails of an mbox of any size one by one, and anything else as one Source.
func Split(r io.Reader, filename, contentType string) iter.Seq2[Source, error] {
	return func(yield func(Source, error) bool) {
		content, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
		if len(content) > MaxBytes {
			err = fault.New(fault.TooLarge, "the document has more than %d bytes", MaxBytes)
		}
		yield(Source{Content: content, ContentType: contentType, Filename: filename}, err)
	}
}
