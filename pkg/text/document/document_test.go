package document_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/thresh-ie/thresh/pkg/text/document"
)

func TestOffsetsAgreeWithCountingRunes(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("ab é日😀\n")
	for range 200 {
		runes := make([]rune, random.IntN(200))
		letters := 1 + random.IntN(len(alphabet))
		for i := range runes {
			runes[i] = alphabet[random.IntN(letters)]
		}
		offsets := document.NewOffsets(string(runes))
		for point := range len(runes) + 1 {
			want := len(string(runes[:point]))
			if r, ok := offsets.Range(0, point); !ok || r.End != want || offsets.Point(want) != point {
				t.Fatalf("%q: point %d gave byte %d and back %d, want byte %d", string(runes), point, r.End, offsets.Point(want), want)
			}
		}
		if _, ok := offsets.Range(0, len(runes)+1); ok {
			t.Fatalf("%q: an offset past the end was taken", string(runes))
		}
	}
}

func TestHashIsTheDocumentedOne(t *testing.T) {
	const want = "ba7816bf8f01cfea414140de5dae2223" // printf abc | sha256sum | cut -c-32
	if document.Hash("abc") != want || document.Hash([]byte("abc")) != want {
		t.Errorf("got %s, want %s", document.Hash("abc"), want)
	}
}

func TestCheckNamesTheFault(t *testing.T) {
	element := func(start, end int) document.Element {
		return document.Element{Range: document.Range{Start: start, End: end}}
	}
	for want, structure := range map[string][]document.Element{
		"":             {element(0, 9), element(0, 4), element(4, 9)},
		"outside":      {element(0, 11)},
		"crosses":      {element(0, 5), element(3, 8)},
		"out of order": {element(5, 8), element(0, 3)},
	} {
		err := (&document.Document{Text: "0123456789", Structure: structure}).Check()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", structure, err, want)
		}
	}
}
