package xmldoc

import (
	"encoding/xml"
	"html"
	"maps"
	"regexp"
	"strings"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

var (
	entityDeclaration = regexp.MustCompile(`<!ENTITY\s+([^\s%]\S*)\s+(?:"([^"]*)"|'([^']*)'|(SYSTEM|PUBLIC))`)
	entityReference   = regexp.MustCompile(`&[^\s&;]+;`)
)

// entities returns the entities that a document may use after its DOCTYPE. External ones are never
// loaded. What they all expand to, in each other and in text, must fit in a document.
func (r *reader) entities(doctype, text string) (map[string]string, error) {
	r.declared = true
	declarations := entityDeclaration.FindAllStringSubmatch(doctype, -1)
	if len(declarations) == 0 {
		return xml.HTMLEntity, nil
	}
	known, left := maps.Clone(xml.HTMLEntity), document.MaxTextBytes
	expand := func(reference string) string {
		value, ok := known[reference[1:len(reference)-1]]
		if !ok {
			return html.UnescapeString(reference)
		}
		if left -= len(value); left < 0 {
			return ""
		}
		return value
	}
	for _, match := range declarations {
		known[match[1]] = entityReference.ReplaceAllStringFunc(match[2]+match[3], expand)
		if match[4] != "" {
			r.Warn("an external entity was not loaded")
		}
	}
	for part := range strings.SplitSeq(text, "&") {
		name, _, _ := strings.Cut(part, ";")
		left -= len(known[name])
	}
	if left < 0 {
		return nil, fault.New(fault.TooLarge, "the XML's entities expand to more than %d MiB", document.MaxTextBytes>>20)
	}
	return known, nil
}
