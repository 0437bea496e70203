// Package page puts measured figures into the pages of the manual.
package page

import (
	"fmt"
	"strings"
)

// Replace returns a page with text in place of what stood between the markers of that name.
func Replace(page, name, text string) (string, error) {
	opening, closing := "<!-- bench "+name+" -->\n", "<!-- end -->"
	before, rest, _ := strings.Cut(page, opening)
	_, after, found := strings.Cut(rest, closing)
	if !found {
		return "", fmt.Errorf("the page lacks %q, or the %q after it", opening, closing)
	}
	return before + opening + "\n" + text + "\n" + closing + after, nil
}
