package mail

import (
	"regexp"
	"strings"

	"github.com/jhillyerd/enmime/v2"

	"github.com/thresh-ie/thresh/pkg/text/read/internal/decode"
)

var encodedWord = regexp.MustCompile(`=\?([\w.:-]+)(?:\*[\w-]+)?\?([BbQq])\?([^?]*)\?=`)

// decodeHeader decodes the words of RFC 2047 as mail programs do, where the libraries give up:
// a word may hold raw 8-bit bytes, and a character may be split between two words.
func decodeHeader(value string) string {
	if !strings.Contains(value, "=?") {
		return decode.Repair(value)
	}
	var decoded strings.Builder
	var run []byte // the bytes of adjacent words in one charset
	charset, done := "", 0
	flush := func() {
		text, _ := decode.Text(run, charset)
		decoded.WriteString(text)
		run = run[:0]
	}
	for _, at := range encodedWord.FindAllStringSubmatchIndex(value, -1) {
		between, own := value[done:at[0]], strings.ToLower(value[at[2]:at[3]])
		adjacent := done > 0 && strings.TrimSpace(between) == ""
		if !adjacent || own != charset || own == "iso-2022-jp" { // each of its words shifts in and out
			flush()
		}
		if !adjacent {
			decoded.WriteString(decode.Repair(between))
		}
		switch payload := value[at[6]:at[7]]; {
		case !decode.Knows(own):
			decoded.WriteString(decode.Repair(enmime.DecodeRFC2047(value[at[0]:at[1]])))
		case value[at[4]]|0x20 == 'b':
			raw, _ := fromBase64([]byte(payload))
			run = append(run, raw...)
		default:
			run = appendUnescaped(run, []byte(strings.ReplaceAll(payload, "_", " ")))
		}
		charset, done = own, at[1]
	}
	flush()
	return decoded.String() + decode.Repair(value[done:])
}
