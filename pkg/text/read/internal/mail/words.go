package mail

import (
	"encoding/base64"
	"encoding/hex"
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
			payload = strings.TrimRight(strings.ReplaceAll(payload, " ", ""), "=")
			run, _ = base64.RawStdEncoding.AppendDecode(run, []byte(payload)) // keeps what it could decode
		default:
			run = appendQ(run, payload)
		}
		charset, done = own, at[1]
	}
	flush()
	return decoded.String() + decode.Repair(value[done:])
}

func appendQ(run []byte, payload string) []byte {
	for i := 0; i < len(payload); i++ {
		c := payload[i]
		if c == '_' {
			c = ' '
		} else if c == '=' && i+2 < len(payload) {
			if escaped, err := hex.DecodeString(payload[i+1 : i+3]); err == nil {
				c, i = escaped[0], i+2
			}
		}
		run = append(run, c)
	}
	return run
}
