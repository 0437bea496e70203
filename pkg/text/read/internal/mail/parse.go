package mail

import (
	"bytes"
	"errors"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/decode"
)

// Limits on a mail.
const (
	maxHeaderBytes = 1 << 20
	maxParts       = 2000      // with those of the messages in it
	maxMultiparts  = 50        // in one message, nested or not
	maxMessages    = 20        // deep, each attached to the one before
	maxParsedBytes = 160 << 20 // an attached message counts again for each one around it
)

// budget is what a mail has used of its limits.
type budget struct{ depth, parts, bytes int }

// parse returns the tree of a message. Its parts are free of their transfer encoding, but still
// in their charset if decode knows it: the parser's own table ignores byte order marks, and takes
// "iso-8859-1" and "us-ascii" more literally than senders do.
func (r *reader) parse(content []byte) (*enmime.Part, error) {
	content = bytes.TrimLeft(content, "\r\n")
	if line, rest, _ := bytes.Cut(content, []byte("\n")); IsEnvelope(line) {
		content = rest
	}
	header, body := splitHeader(content)
	switch r.bytes += len(content); {
	case r.depth > maxMessages || r.bytes > maxParsedBytes:
		return nil, fault.New(fault.TooLarge, "the mail's attached messages nest too deeply (the limit is %d, fewer for large ones)", maxMessages)
	case !IsHeader(header):
		return nil, fault.New(fault.BadDocument, "the mail does not begin with a header such as From: or Subject:")
	case len(header) > maxHeaderBytes:
		return nil, fault.New(fault.TooLarge, "the mail's header is larger than the limit of %d MiB", maxHeaderBytes>>20)
	}
	tooNested := fault.New(fault.TooLarge, "the mail nests or holds more than %d multipart containers", maxMultiparts)
	containers := 0
	root, err := enmime.NewParser(
		enmime.DisableCharacterDetection(true),
		enmime.SkipMalformedParts(true),
		enmime.MultipartWOBoundaryAsSinglePart(true),
		enmime.SetReadPartErrorPolicy(func(*enmime.Part, error) bool { return true }), // keep what could be decoded
		enmime.MaxStoredPartErrors(10),
		enmime.MaxMIMEParts(max(maxParts-r.parts, 1)),
		enmime.SetCustomParseMediaType(func(value string) (string, map[string]string, []string, error) {
			kind, parameters, invalid := parseType(value)
			if parameters["boundary"] != "" {
				if containers++; containers > maxMultiparts+1 { // the outermost is parsed twice
					return "", nil, nil, tooNested
				}
			}
			if charset := parameters["charset"]; parameters != nil && (charset == "" || decode.Knows(charset)) {
				parameters["charset"] = "utf-8" // which the parser passes through
			}
			return kind, parameters, invalid, nil
		}),
	).ReadParts(bytes.NewReader(content))
	if root != nil {
		r.parts += count(root)
	}
	_, tooMany := errors.AsType[*enmime.TooManyPartsError](err)
	switch {
	case containers > maxMultiparts+1:
		return nil, tooNested
	case tooMany || r.parts > maxParts:
		return nil, fault.New(fault.TooLarge, "the mail has more than %d parts", maxParts)
	case err != nil:
		return r.salvage(header, body, err)
	case root.FirstChild == nil && root.Boundary != "" && len(root.Content) == 0 && len(bytes.TrimSpace(body)) > 0:
		return r.salvage(header, body, nil)
	}
	return root, nil
}

// salvage returns a message whose parts cannot be found as one plain text, so that nothing is lost.
func (r *reader) salvage(header, body []byte, cause error) (*enmime.Part, error) {
	root, err := enmime.NewParser(enmime.RawContent(true), enmime.SetCustomParseMediaType(
		func(string) (string, map[string]string, []string, error) { return "text/plain", nil, nil, nil },
	)).ReadParts(bytes.NewReader(header))
	if err != nil {
		return nil, fault.New(fault.BadDocument, "the mail's header is malformed: %.200s", errors.Join(cause, err).Error())
	}
	r.Warn("the mail's MIME structure is broken, so its body was read as plain text")
	root.Content = body
	return root, nil
}

// parseType parses a Content-Type or Content-Disposition, keeping the type if its parameters are broken.
func parseType(value string) (kind string, parameters map[string]string, invalid []string) {
	if value == "" {
		return "", nil, nil
	}
	kind, parameters, invalid, err := mediatype.Parse(value)
	if err != nil || parameters == nil {
		kind, _, _ = strings.Cut(strings.ToLower(value), ";")
		kind, parameters = strings.TrimSpace(kind), map[string]string{}
	}
	return kind, parameters, invalid
}

func parametersOf(p *enmime.Part) map[string]string {
	_, parameters, _ := parseType(p.Header.Get("Content-Type"))
	return parameters
}

func count(p *enmime.Part) int {
	parts := 1
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		parts += count(child)
	}
	return parts
}

// splitHeader cuts a message after its first blank line.
func splitHeader(content []byte) (header, body []byte) {
	end := 0
	for line := range bytes.Lines(content) {
		if end += len(line); len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
	}
	return content[:end], content[end:]
}
