package english

import (
	_ "embed"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
)

// Tagger is a part-of-speech tagger's weights, which are read in place. All numbers are
// little-endian. It has buckets+1 uint32 offsets of each bucket's first record. A record is the
// low half of a feature's key, whose high half is its bucket; a byte that counts its weights; and
// for each weight a tag and a signed byte.
type Tagger []byte

const buckets = 1 << 16

//go:embed tagger.bin
var embedded []byte

// Embedded returns the built-in tagger.
func Embedded() Tagger { return embedded }

// Checksum identifies the embedded data, for fingerprints.
func Checksum() uint32 {
	return crc32.Update(crc32.ChecksumIEEE(embedded), crc32.IEEETable, []byte(irregularRows))
}

// Tag tags a sentence from left to right, and appends the tags.
func (t Tagger) Tag(to []Tag, words []*Word) []Tag {
	var room [40]uint32
	le, records, first := binary.LittleEndian, t[(buckets+1)*4:], len(to)
	for i := range words {
		var sums [256]int16
		for _, key := range Features(room[:0], words, to[first:], i) {
			bucket := t[key>>16*4:]
			for rest := records[le.Uint32(bucket):le.Uint32(bucket[4:])]; len(rest) > 0; {
				end := 3 + 2*int(rest[2])
				if le.Uint16(rest) == uint16(key) {
					for at := 3; at < end; at += 2 {
						sums[rest[at]] += int16(int8(rest[at+1]))
					}
					break
				}
				rest = rest[end:]
			}
		}
		to = append(to, Tag(1+slices.Index(sums[1:Tags], slices.Max(sums[1:Tags]))))
	}
	return to
}

// Pack returns the tagger that has these weights, by feature and tag.
func Pack(weights map[uint32][Tags]int8) Tagger {
	le, keys := binary.LittleEndian, slices.Sorted(maps.Keys(weights))
	var offsets, records []byte
	for bucket := range uint32(buckets + 1) {
		offsets = le.AppendUint32(offsets, uint32(len(records)))
		for ; len(keys) > 0 && keys[0]>>16 == bucket; keys = keys[1:] {
			records = append(le.AppendUint16(records, uint16(keys[0])), 0)
			count := len(records) - 1
			for tag, weight := range weights[keys[0]] {
				if weight != 0 {
					records = append(records, byte(tag), byte(weight))
					records[count]++
				}
			}
		}
	}
	return append(offsets, records...)
}
