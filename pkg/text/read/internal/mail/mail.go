// Package mail reads a mail as its reader sees it: the main headers, the body, and then the text
// of forwarded messages and attachments.
package mail

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/decode"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/draft"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/layout"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/markup"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/page"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/xmldoc"
)

// An attachment is read while it, and the text before it, are within these sizes. Past them it
// is listed, so that a large export does not cost the mail that brought it.
const (
	maxAttachmentBytes = 1 << 20
	maxTextBefore      = 4 << 20
)

type reader struct {
	draft.Draft
	budget
	options layout.Options // for the message being written
}

// Read returns a message of RFC 5322.
func Read(content []byte) (*document.Document, error) {
	var r reader
	if err := r.message(content); err != nil {
		return nil, err
	}
	return r.Finish()
}

func (r *reader) message(content []byte) error {
	root, err := r.parse(content)
	if err != nil {
		return err
	}
	shown := r.headers(root)
	if r.depth == 0 {
		r.describe(root, shown)
	}
	outer := r.options
	r.options = layout.Options{Body: true, Forward: isForward(shown["Subject"])}
	r.depth++
	err = r.part(root)
	r.depth--
	r.options = outer
	return err
}

func (r *reader) part(p *enmime.Part) error {
	for _, problem := range p.Errors {
		if problem.Severe {
			r.Warn("something was left out: " + strings.ToLower(problem.Name))
		} else if problem.Name != enmime.ErrorMissingContentType { // the default is plain text
			r.Warn("a part was repaired: " + strings.ToLower(problem.Name))
		}
	}
	r.Gap(draft.Paragraph)
	switch kind := typeOf(p); {
	case kind == "multipart/alternative":
		return r.alternative(p)
	case strings.HasPrefix(kind, "multipart/"):
		for child := p.FirstChild; child != nil; child = child.NextSibling {
			if err := r.part(child); err != nil {
				return err
			}
		}
		return nil
	case kind == "message/rfc822" || kind == "message/global":
		return r.within(document.KindForwarded, p, func() error { return r.message(p.Content) })
	case !isReadable(kind):
		r.list(p)
		return nil
	case !isAttached(p):
		return r.text(p, kind, r.options)
	case len(p.Content) > maxAttachmentBytes || r.Len() > maxTextBefore:
		r.Warn(fmt.Sprintf("the attachment %q is too large to be read", p.FileName))
		r.list(p)
		return nil
	default:
		return r.within(document.KindAttachment, p, func() error { return r.text(p, kind, layout.Options{}) })
	}
}

// within writes an attached part as an element. If the part is broken, it is listed instead.
func (r *reader) within(kind string, p *enmime.Part, write func() error) error {
	e := document.Element{Kind: kind}
	if p.FileName != "" {
		e.Attributes = []document.Attribute{{Name: "name", Value: decode.Repair(p.FileName)}}
	}
	index := r.Open(e)
	err := write()
	if !r.Close(index) {
		r.list(p)
	}
	if err != nil && fault.ReasonOf(err) == fault.BadDocument {
		r.Warn(fmt.Sprintf("the attachment %q was not read: %v", p.FileName, err))
		return nil
	}
	return err
}

// alternative writes one version of a body: the HTML, which has the tables, unless it shows no text.
func (r *reader) alternative(p *enmime.Part) error {
	var versions, others []*enmime.Part
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		switch kind := typeOf(child); {
		case isAttached(child):
			others = append(others, child)
		case kind == "text/html" || strings.HasPrefix(kind, "multipart/"):
			versions = slices.Insert(versions, 0, child)
		case kind == "text/plain":
			versions = append(versions, child)
		case kind != "text/enriched" && kind != "text/x-amp-html" && kind != "text/watch-html": // those say the same again
			r.list(child)
		}
	}
	before := r.Len()
	for _, version := range versions {
		if r.Len() > before {
			r.listWithin(version)
		} else if err := r.part(version); err != nil {
			return err
		}
	}
	for _, other := range others {
		if err := r.part(other); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) text(p *enmime.Part, kind string, options layout.Options) error {
	parameters := parametersOf(p)
	charset := parameters["charset"]
	if r.Metadata["charset"] == "" {
		r.Note("charset", strings.ToLower(charset))
	}
	if !decode.Knows(charset) { // then the parser has converted it, if it could
		charset = ""
	}
	var text, warning string
	var doc *document.Document
	var err error
	switch kind {
	case "text/html":
		text, warning = page.Decode(p.Content, charset)
		doc, err = page.Render(text, nil, options)
	case "text/xml", "application/xml":
		text, warning = markup.DecodeXML(p.Content, charset)
		doc, err = xmldoc.Read(text)
	default:
		text, warning = decode.Text(p.Content, charset)
		if isAttached(p) && strings.Contains(text, "\x00") {
			return fault.New(fault.BadDocument, "it is not text")
		}
		if strings.EqualFold(parameters["format"], "flowed") {
			text = unflow(text, strings.EqualFold(parameters["delsp"], "yes"))
		}
		r.Plain(text, options)
	}
	if r.Warn(warning); doc != nil {
		r.Append(doc)
	}
	return err
}

func (r *reader) list(p *enmime.Part) {
	r.Attachments = append(r.Attachments, document.Attachment{
		Name: decode.Repair(p.FileName), ContentType: decode.Repair(cmp.Or(p.ContentType, "text/plain")), Size: len(p.Content),
	})
}

// listWithin lists the attachments in a version of the body that is not shown.
func (r *reader) listWithin(p *enmime.Part) {
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		if child.FirstChild != nil {
			r.listWithin(child)
		} else if isAttached(child) || !isReadable(typeOf(child)) {
			r.list(child)
		}
	}
}

// typeOf returns a part's media type. Where the sender gave none that helps, the file name does.
func typeOf(p *enmime.Part) string {
	kind := strings.ToLower(p.ContentType)
	switch {
	case p.FirstChild != nil && !strings.HasPrefix(kind, "multipart/"):
		return "multipart/mixed"
	case kind == "" && p.Parent != nil && p.Parent.ContentType == "multipart/digest":
		return "message/rfc822"
	case kind == "" || kind == "text" || kind == "text/" || p.FirstChild == nil && strings.HasPrefix(kind, "multipart/"):
		return "text/plain"
	case kind == "application/octet-stream":
		return cmp.Or(typeByExtension[strings.ToLower(path.Ext(p.FileName))], kind)
	}
	return kind
}

var typeByExtension = map[string]string{
	".txt": "text/plain", ".csv": "text/plain", ".md": "text/plain", ".html": "text/html", ".htm": "text/html",
	".xml": "text/xml", ".eml": "message/rfc822",
}

func isReadable(kind string) bool {
	switch kind {
	case "text/rtf", "text/css", "text/javascript":
		return false
	case "application/xml", "message/delivery-status", "message/global-delivery-status", "message/global-headers",
		"message/disposition-notification", "message/feedback-report":
		return true
	}
	return strings.HasPrefix(kind, "text/")
}

func isAttached(p *enmime.Part) bool {
	return p.FirstChild == nil && (p.FileName != "" || p.Disposition == "attachment")
}
