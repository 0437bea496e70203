package annotate

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// A vocabulary starts afresh, between documents, when it is past either limit.
const (
	maxWords     = 1 << 15
	maxWordBytes = 2 << 20
)

// vocabulary numbers spellings, and keeps them from one document to the next.
type vocabulary struct {
	letters []byte   // all spellings, end to end
	ends    []uint32 // by word
	keys    []key    // by word; zero for a long one
	table   []uint32 // an open-addressed table of the short words
	long    map[string]graph.Node
	seed    key // random, so that no text can crowd the table; no result depends on it
}

// key is a spelling of up to 15 bytes, padded with zeros, with its length in the last byte.
type key struct{ low, high uint64 }

const shortWord = 15

var keyMasks = func() (masks [shortWord + 1]key) {
	for n := range masks {
		masks[n] = key{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func (v *vocabulary) len() int { return len(v.ends) - 1 }

// spelling returns a word's text. It needs no copy, since letters are only ever appended.
func (v *vocabulary) spelling(word graph.Node) string {
	letters := v.letters[v.ends[word-1]:v.ends[word]]
	return unsafe.String(unsafe.SliceData(letters), len(letters))
}

// makeRoom readies the vocabulary for another document.
func (v *vocabulary) makeRoom() {
	if v.ends == nil || v.len() > maxWords || len(v.letters) > maxWordBytes {
		*v = vocabulary{
			ends: []uint32{0}, keys: []key{{}}, table: make([]uint32, 1024),
			long: map[string]graph.Node{}, seed: key{rand.Uint64(), rand.Uint64()},
		}
	}
}

// number looks up the word of each token of the text, and adds the words that are new.
func (v *vocabulary) number(words []graph.Node, text string, starts, ends []uint32) {
	raw := unsafe.Slice(unsafe.StringData(text), len(text)) // read only
	var padded [16]byte
	starts, ends = starts[:len(words)], ends[:len(words)]
	for i, start := range starts {
		length := ends[i] - start
		if length > shortWord {
			words[i] = v.numberLong(text[start:ends[i]])
			continue
		}
		window := &padded
		if int(start)+len(padded) <= len(raw) {
			window = (*[16]byte)(raw[start:])
		} else {
			copy(padded[:], raw[start:])
		}
		mask := keyMasks[length]
		k := key{
			low:  binary.LittleEndian.Uint64(window[:]) & mask.low,
			high: binary.LittleEndian.Uint64(window[8:])&mask.high | uint64(length)<<56,
		}
		word := v.table[v.home(k)]
		if v.keys[word] != k {
			word = v.numberShort(k, text[start:ends[i]])
		}
		words[i] = word
	}
}

// find returns a spelling's word, or None.
func (v *vocabulary) find(spelling string) graph.Node {
	if len(spelling) > shortWord {
		return v.long[spelling]
	}
	var padded [16]byte
	padded[shortWord] = byte(copy(padded[:], spelling))
	return *v.entry(key{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])})
}

func (v *vocabulary) home(k key) uint64 {
	high, low := bits.Mul64(k.low^v.seed.low, k.high^v.seed.high)
	return (high ^ low) & uint64(len(v.table)-1)
}

// entry returns the key's entry in the table, which is zero if the key has no word yet.
func (v *vocabulary) entry(k key) *uint32 {
	for at := v.home(k); ; at = (at + 1) & uint64(len(v.table)-1) {
		if word := v.table[at]; word == graph.None || v.keys[word] == k {
			return &v.table[at]
		}
	}
}

func (v *vocabulary) numberShort(k key, spelling string) graph.Node {
	entry := v.entry(k)
	if *entry != graph.None {
		return *entry
	}
	word := v.add(k, spelling)
	*entry = word
	if 4*v.len() > len(v.table) {
		v.table = make([]uint32, 1<<bits.Len(uint(4*v.len())))
		for word, k := range v.keys {
			if k != (key{}) {
				*v.entry(k) = graph.Node(word)
			}
		}
	}
	return word
}

func (v *vocabulary) numberLong(spelling string) graph.Node {
	word, known := v.long[spelling]
	if !known {
		word = v.add(key{}, spelling)
		v.long[v.spelling(word)] = word // not the argument, which would keep the document
	}
	return word
}

func (v *vocabulary) add(k key, spelling string) graph.Node {
	v.letters = append(v.letters, spelling...)
	v.ends = append(v.ends, uint32(len(v.letters)))
	v.keys = append(v.keys, k)
	return graph.Node(v.len())
}
