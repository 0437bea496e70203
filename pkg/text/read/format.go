package read

import (
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"path/filepath"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/decode"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/mail"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/markup"
)

type format string

const (
	formatText format = "text"
	formatMail format = "mail"
	formatMbox format = "mbox"
	formatHTML format = "html"
	formatXML  format = "xml"
	formatFeed format = "feed"
)

const (
	typeMail  = "message/rfc822"
	headBytes = 64 << 10 // as much as is looked at to tell formats apart
)

// formats maps media types and file name extensions. Any other, such as
// application/octet-stream, says nothing.
var formats = map[string]format{
	"text/plain": formatText, "text/markdown": formatText, "text/csv": formatText,
	".txt": formatText, ".text": formatText, ".md": formatText, ".csv": formatText,
	typeMail: formatMail, "message/global": formatMail, ".eml": formatMail,
	"application/mbox": formatMbox, ".mbox": formatMbox, ".mbx": formatMbox,
	"text/html": formatHTML, "application/xhtml+xml": formatHTML, ".html": formatHTML, ".htm": formatHTML, ".xhtml": formatHTML,
	"text/xml": formatXML, "application/xml": formatXML, ".xml": formatXML,
	"application/rss+xml": formatFeed, "application/atom+xml": formatFeed, "application/feed+json": formatFeed,
	".rss": formatFeed, ".atom": formatFeed,
}

// input is a source whose format is known. Its content has no byte order mark, and is not UTF-16.
type input struct {
	Source
	format    format
	otherwise format // of content that begins like XML, if it proves not to be
	guessed   bool   // from the content
	charset   string
}

func identify(source Source) (input, error) {
	in := input{Source: source}
	in.format, in.charset = declared(source.Filename, source.ContentType)
	if _, size := decode.Mark(in.Content); size > 0 || strings.HasPrefix(in.charset, "utf-16") && in.format != formatMail {
		text, _ := decode.Text(in.Content, in.charset)
		in.Content, in.charset = []byte(text), "utf-8"
	}
	head := in.Content[:min(len(in.Content), headBytes)]
	if isOldMacMail(head, in.format) {
		in.Content = bytes.ReplaceAll(in.Content, []byte("\r"), []byte("\n"))
		head = in.Content[:len(head)]
	}
	seen, otherwise := sniff(head)
	switch {
	case in.format == "":
		in.format, in.otherwise, in.guessed = seen, otherwise, true
	case seen == formatFeed && (in.format == formatXML || in.format == formatHTML || in.Address != ""):
		in.format = formatFeed // servers call a feed all sorts of things
	case in.format == formatMbox && seen == formatMail:
		in.format = formatMail
	}
	isMail := seen == formatMail || seen == formatMbox || in.format == formatMail && mail.IsHeader(head)
	if isBinary(head) && !isMail && seen != formatFeed { // a mail may have binary parts, and a feed a stray NUL
		kind, _, _ := strings.Cut(http.DetectContentType(head), ";")
		if kind == "text/plain" || kind == "application/octet-stream" {
			kind = "in a binary format, RTF, or UTF-16 without a byte order mark"
		}
		return in, fault.New(fault.BadDocument, "the document is %s; only text, mail, HTML, XML and feeds can be read", kind)
	}
	if in.charset != "" && !decode.Knows(in.charset) && in.format == formatText {
		return in, fault.New(fault.BadDocument, "the charset %.40q is unknown", in.charset)
	}
	return in, nil
}

// isOldMacMail says whether a mail or mbox ends its lines with CR alone.
func isOldMacMail(head []byte, f format) bool {
	if bytes.IndexByte(head, '\n') >= 0 || bytes.IndexByte(head, '\r') < 0 {
		return false
	}
	if f == "" {
		f, _ = sniff(bytes.ReplaceAll(head, []byte("\r"), []byte("\n")))
	}
	return f == formatMail || f == formatMbox
}

// declared returns the format that the content type or else the file name gives, if any.
func declared(filename, contentType string) (f format, charset string) {
	if contentType != "" {
		kind, parameters, _ := mime.ParseMediaType(contentType)
		f, charset = formats[kind], strings.ToLower(parameters["charset"])
		if f == "" && strings.HasSuffix(kind, "+xml") {
			f = formatXML
		}
	}
	if f == "" && inMaildir(filename) {
		f = formatMail
	}
	return cmp.Or(f, formats[strings.ToLower(filepath.Ext(filename))]), charset
}

// inMaildir knows a Maildir's files by their folder and name, such as "cur/1700000000.M1P2.host:2,S".
func inMaildir(filename string) bool {
	folder, name := filepath.Split(filename)
	seconds, _, dotted := strings.Cut(name, ".")
	folder = filepath.Base(folder)
	return (folder == "cur" || folder == "new") && dotted && len(seconds) >= 9 &&
		strings.Trim(seconds, "0123456789") == "" && strings.Count(name, ".") > 1
}

// sniff returns the format that the start of a document shows.
func sniff(head []byte) (f, otherwise format) {
	start := bytes.TrimLeft(head, " \t\r\n")
	switch {
	case startsMbox(start):
		return formatMbox, ""
	case bytes.HasPrefix(start, []byte("<")):
		return sniffMarkup(string(start[:min(len(start), 8<<10)]))
	case bytes.HasPrefix(start, []byte("{")) && bytes.Contains(start, []byte("jsonfeed.org")):
		return formatFeed, ""
	case mail.Resembles(head):
		return formatMail, ""
	}
	return formatText, ""
}

func sniffMarkup(head string) (f, otherwise format) {
	root := ""
	for tag := range markup.Tags(head) {
		root = strings.ToLower(tag.Name[strings.IndexByte(tag.Name, ':')+1:])
		break
	}
	opening := strings.ToLower(head[:min(len(head), 20)])
	switch {
	case root == "rss",
		root == "feed" && (strings.Contains(head, "/Atom") || strings.Contains(head, "purl.org/atom") || strings.Contains(head, "<entry")),
		root == "rdf" && (strings.Contains(head, "purl.org/rss/") || strings.Contains(head, "netscape.com/rdf/")):
		return formatFeed, ""
	case root == "html" || strings.HasPrefix(opening, "<!doctype html"):
		return formatHTML, ""
	case strings.HasPrefix(opening, "<?xml"):
		return formatXML, ""
	}
	switch atom.Lookup([]byte(root)) {
	case 0:
		return formatXML, formatText
	case atom.Head, atom.Body, atom.Meta, atom.Style, atom.Script, atom.Div, atom.P, atom.Table, atom.H1, atom.H2, atom.H3,
		atom.Ul, atom.Ol, atom.Span, atom.Center, atom.Font, atom.Pre:
		return formatHTML, ""
	}
	return formatXML, formatHTML
}

// isBinary says whether a document is in a format that cannot be read, although some of those
// look like text at first.
func isBinary(head []byte) bool {
	return bytes.IndexByte(head[:min(len(head), 1024)], 0) >= 0 || bytes.HasPrefix(head, []byte("%PDF-")) ||
		bytes.HasPrefix(head, []byte(`{\rtf`))
}
