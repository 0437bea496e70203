package read_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

// checkRead demands a refusal with a reason, or documents that protobuf can carry.
func checkRead(t *testing.T, contentType string, content []byte, options read.Options) []read.Item {
	items, err := read.Read(read.Source{Content: content, ContentType: contentType}, options)
	if err != nil {
		reason, message := fault.ReasonOf(err), err.Error()
		// The last two are Check's: the reader has made a bad document.
		if reason != fault.BadDocument && reason != fault.TooLarge || !utf8.ValidString(message) ||
			strings.Contains(message, "of the structure") || strings.Contains(message, "text is not valid UTF-8") {
			t.Fatalf("%s: %q", reason, message)
		}
		return nil
	}
	for _, item := range items {
		if err := item.Document.Check(); err != nil {
			t.Fatal(err)
		}
		for _, text := range stringsOf(item.Document) {
			if !utf8.ValidString(text) {
				t.Fatalf("%q is not UTF-8", text)
			}
		}
	}
	return items
}

func stringsOf(doc *document.Document) []string {
	all := append([]string(nil), doc.Warnings...)
	for _, value := range doc.Metadata {
		all = append(all, value)
	}
	for _, a := range doc.Attachments {
		all = append(all, a.Name, a.ContentType)
	}
	for _, e := range doc.Structure {
		all = append(all, e.Kind, e.Key, e.Column, doc.Slice(e.Range))
		for _, a := range e.Attributes {
			all = append(all, a.Name, a.Value)
		}
	}
	return all
}

func FuzzPlain(f *testing.F) {
	for _, c := range layouts {
		f.Add(c.text)
	}
	f.Add("Hi\nThanks,\nFrom: a\n-- \nSent: b\nSubject: c\n--Forwarded by\n> a\n--Original Message\na | b\n---\nc | d\ne\tf\ng\th")
	f.Fuzz(func(t *testing.T, text string) {
		checkRead(t, asText, []byte(text), read.Options{})
		if utf8.ValidString(text) && !strings.Contains(text, "\r") {
			equal(t, "with CRLF", outline(plain(t, crlf(text))), crlf(outline(plain(t, text))))
		}
	})
}

func FuzzMail(f *testing.F) {
	for _, c := range mails {
		f.Add([]byte(head + c.mail))
	}
	f.Add([]byte("Subject: Fw: =?utf-8?q?a=C3?= =?latin1?B?tg==?=\nDate: 3 Mar 27 23:30 +0100\n\nHi"))
	f.Fuzz(func(t *testing.T, content []byte) { checkRead(t, asMail, content, read.Options{}) })
}

func FuzzMbox(f *testing.F) {
	f.Add([]byte(envelope + head + "\n>From a\n\nFrom - \nTo: b\n\nHi\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		items := checkRead(t, "", content, read.Options{})
		streamed := map[string]bool{}
		for source, err := range read.Split(bytes.NewReader(content), "", "") {
			if err == nil {
				for _, item := range checkRead(t, source.ContentType, source.Content, read.Options{}) {
					streamed[item.ID] = true
				}
			}
		}
		for _, item := range items {
			equal(t, "Split gives the same id", streamed[item.ID], true)
		}
	})
}

func FuzzHTML(f *testing.F) {
	for _, c := range pages {
		f.Add([]byte(c.html), true)
	}
	for _, c := range tables {
		f.Add([]byte(c.html), false)
	}
	f.Add([]byte("a<br>Thanks,<p>From: a<br>Sent: b<blockquote>Subject: c</blockquote>On 3 May a wrote:<pre>&gt; b\n-- \nc</pre>"), false)
	f.Fuzz(func(t *testing.T, content []byte, articleOnly bool) {
		checkRead(t, asHTML, content, read.Options{ArticleOnly: articleOnly})
	})
}

func FuzzXML(f *testing.F) {
	for _, c := range xmls {
		f.Add([]byte(c.xml))
	}
	f.Fuzz(func(t *testing.T, content []byte) { checkRead(t, asXML, content, read.Options{}) })
}

func FuzzFeed(f *testing.F) {
	for _, feed := range feeds {
		f.Add([]byte(feed))
	}
	f.Add([]byte(`{"items":[null,{"authors":[null],"attachments":[{"url":"a"}]}],"authors":[null]}`))
	f.Fuzz(func(t *testing.T, content []byte) { checkRead(t, asFeed, content, read.Options{}) })
}
