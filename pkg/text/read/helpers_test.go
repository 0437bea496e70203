package read_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read"
	"golang.org/x/text/encoding"
)

const (
	asMail = "message/rfc822"
	asMbox = "application/mbox"
	asHTML = "text/html"
	asXML  = "application/xml"
	asFeed = "application/rss+xml"
	asText = "text/plain"
)

// head begins a mail whose text begins with shown.
const (
	head  = "From: ana@example.org\nSubject: Order\n"
	shown = "Subject: Order\nFrom: ana@example.org\n\n"
)

func readAll(t testing.TB, contentType, content string) []read.Item {
	t.Helper()
	items, err := read.Read(read.Source{Content: []byte(content), ContentType: contentType}, read.Options{})
	if err != nil {
		t.Fatalf("reading %.80q: %v", content, err)
	}
	return items
}

func readOne(t testing.TB, contentType, content string) *document.Document {
	t.Helper()
	items := readAll(t, contentType, content)
	if len(items) != 1 {
		t.Fatalf("%.80q gives %d documents", content, len(items))
	}
	return items[0].Document
}

func wantRefusal(t *testing.T, source read.Source, reason fault.Reason, cause string) {
	t.Helper()
	_, err := read.Read(source, read.Options{})
	if err == nil || fault.ReasonOf(err) != reason || !strings.Contains(err.Error(), cause) {
		t.Errorf("%.60q: got %v, want %s with %q", source.Content, err, reason, cause)
	}
}

// outline returns the text with its elements marked as {kind key|column:text}. If kinds are
// given, it marks only those.
func outline(doc *document.Document, kinds ...string) string {
	var out strings.Builder
	var ends []int
	at := 0
	advance := func(to int) {
		for ; len(ends) > 0 && ends[len(ends)-1] <= to; ends = ends[:len(ends)-1] {
			out.WriteString(doc.Text[at:ends[len(ends)-1]] + "}")
			at = ends[len(ends)-1]
		}
		out.WriteString(doc.Text[at:to])
		at = to
	}
	for _, e := range doc.Structure {
		if len(kinds) > 0 && !slices.Contains(kinds, e.Kind) {
			continue
		}
		advance(e.Start)
		out.WriteString("{" + strings.TrimRight(e.Kind+" "+e.Key+"|"+e.Column, " |") + ":")
		ends = append(ends, e.End)
	}
	advance(len(doc.Text))
	return out.String()
}

// headersOf returns "key|column" for the first place of value, each from the innermost element that has one.
func headersOf(doc *document.Document, value string) string {
	at, key, column := strings.Index(doc.Text, value), "", ""
	if at < 0 {
		return "absent"
	}
	for _, e := range doc.Structure {
		if e.Contains(document.Range{Start: at, End: at + len(value)}) {
			if e.Key != "" {
				key = e.Key
			}
			if e.Column != "" {
				column = e.Column
			}
		}
	}
	return key + "|" + column
}

func wantHeaders(t *testing.T, doc *document.Document, want map[string]string) {
	t.Helper()
	for value, headers := range want {
		if got := headersOf(doc, value); got != headers {
			t.Errorf("%q has the headers %q, want %q, in\n%s", value, got, headers, outline(doc))
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func encode(t testing.TB, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func crlf(text string) string    { return strings.ReplaceAll(text, "\n", "\r\n") }
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
