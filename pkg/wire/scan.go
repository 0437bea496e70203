package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/document"
)

// maxItems is the limit on the items in the lists and objects of one JSON value. Two bytes
// of JSON can ask for a message of a hundred, so the limit on bytes is not enough.
const maxItems = 4 * document.MaxElements

// scanner reads JSON values as Go values. It keeps the first error, after which every read
// gives a zero value and every loop ends. Null reads as the zero value of any type.
type scanner struct {
	tokens   jsontext.Decoder
	input    bytes.Buffer
	unquoted []byte // scratch
	items    int
	repaired bool // a string held something that is not Unicode
	err      error
}

func (s *scanner) reset(data []byte) {
	s.input, s.items, s.repaired, s.err = *bytes.NewBuffer(data), 0, false, nil
	s.tokens.Reset(&s.input, jsontext.AllowInvalidUTF8(true))
}

// peek returns the kind of the next value, or zero after an error.
func (s *scanner) peek() jsontext.Kind {
	if s.err != nil {
		return 0
	}
	kind := s.tokens.PeekKind()
	if kind == 0 {
		s.token()
	}
	return kind
}

func (s *scanner) token() {
	if s.err == nil {
		_, err := s.tokens.ReadToken()
		s.err = SyntaxError(err)
	}
}

// raw returns the next value as it is written. It is valid until the next read.
func (s *scanner) raw() jsontext.Value {
	if s.err != nil {
		return nil
	}
	value, err := s.tokens.ReadValue()
	s.err = SyntaxError(err)
	return value
}

// SyntaxError puts an error from package jsontext in a user's words. It returns any other
// error as it is.
func SyntaxError(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("broken JSON: it ends too soon")
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("%s is given twice", path(syntax.JSONPointer))
	}
	return fmt.Errorf("broken JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
}

// path spells a JSON pointer as jq does, in quotes.
func path(pointer jsontext.Pointer) string {
	var spelled strings.Builder
	for step := range pointer.Tokens() {
		if _, err := strconv.Atoi(step); err == nil {
			spelled.WriteString("[" + step + "]")
		} else {
			spelled.WriteString("." + step)
		}
	}
	if spelled.Len() == 0 {
		return "the JSON"
	}
	return fmt.Sprintf("%.120q", strings.TrimPrefix(spelled.String(), "."))
}

// fail blames the value or key that was read last.
func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s "+format, append([]any{path(s.tokens.StackPointer())}, args...)...)
	}
}

// expect fails unless the value that was read last is null.
func (s *scanner) expect(wanted string, got jsontext.Value) {
	switch got.Kind() {
	case 'n':
	case '{':
		s.fail("must be %s, not an object", wanted)
	case '[':
		s.fail("must be %s, not a list", wanted)
	case '"':
		s.fail("must be %s, not a string", wanted)
	default:
		s.fail("must be %s, not %.24s", wanted, []byte(got))
	}
}

// each calls step before each item within the brackets that open begins.
func (s *scanner) each(open jsontext.Kind, wanted string, step func() bool) {
	if s.peek() != open {
		s.expect(wanted, s.raw())
		return
	}
	s.token()
	for kind := s.peek(); kind != 0 && kind != '}' && kind != ']'; kind = s.peek() {
		if s.items++; s.items > maxItems {
			s.err = fault.New(fault.TooLarge, "the JSON holds more than %d items", maxItems)
		} else if !step() {
			return
		}
	}
	s.token()
}

// members yields the keys of an object. The loop reads each value, and must be done with the
// key by then.
func (s *scanner) members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s.each('{', "an object", func() bool { return yield(s.unquote(s.raw())) })
	}
}

// elements runs its loop once for each element of a list, which the loop reads.
func (s *scanner) elements() func(func() bool) {
	return func(yield func() bool) { s.each('[', "a list", yield) }
}

// unquote returns the content of a string, and any other value as it is. Each lone surrogate
// and each byte that is not UTF-8 becomes one U+FFFD, so offsets hold.
func (s *scanner) unquote(value jsontext.Value) []byte {
	if len(value) == 0 || value[0] != '"' {
		return value
	}
	if bytes.IndexByte(value, '\\') < 0 && utf8.Valid(value) {
		return value[1 : len(value)-1]
	}
	var err error
	s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], value)
	s.repaired = s.repaired || err != nil
	return s.unquoted
}

// text reads a string. A number or boolean is taken as it is spelled, as ids often are.
func (s *scanner) text() string {
	value := s.raw()
	if kind := value.Kind(); kind == 'n' || kind == '{' || kind == '[' {
		s.expect("a string", value)
		return ""
	}
	return string(s.unquote(value))
}

func (s *scanner) boolean() bool {
	value := s.raw()
	if kind := value.Kind(); kind != 't' && kind != 'f' {
		s.expect("true or false", value)
	}
	return value.Kind() == 't'
}

// float reads a number, which may be in quotes as protobuf's own JSON has it.
func (s *scanner) float(bits int) float64 {
	value := s.raw()
	f, err := strconv.ParseFloat(string(s.unquote(value)), bits)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		s.expect("a number", value)
		return 0
	}
	return f
}

// integer reads a whole number. Data frames write 8 as 8.0.
func (s *scanner) integer(bits int) int64 {
	value := s.raw()
	n, err := strconv.ParseInt(string(bytes.TrimSuffix(s.unquote(value), []byte(".0"))), 10, bits)
	if err != nil {
		s.expect(fmt.Sprintf("a whole number of %d bits", bits), value)
	}
	return n
}

func (s *scanner) unsigned(bits int) uint64 {
	value := s.raw()
	n, err := strconv.ParseUint(string(bytes.TrimSuffix(s.unquote(value), []byte(".0"))), 10, bits)
	if err != nil {
		s.expect("a whole number from zero up", value)
	}
	return n
}
