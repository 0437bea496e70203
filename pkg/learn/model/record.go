package model

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/verdict"
)

// record is what a ledger keeps of a lesson.
type record struct {
	version, link  uint64
	origin, author string
	time           *timestamppb.Timestamp
	verdicts       []*threshv1.Verdict
	thread         *thread
	index, place   int // among the ledger's records, and among the thread's
	undone         bool

	document *threshv1.Document // for a trainer only
	digest   uint64             // likewise
}

// thread is the corrections of one revision of one document, which replace each other.
type thread struct {
	threadKey
	records, inForce []*record
	erased           bool
}

type threadKey struct{ id, content string }

// replaced says whether a later one among the ledger's first n records reviewed the slot again.
func (r *record) replaced(slot string, n int) bool {
	for _, later := range r.thread.records[r.place+1:] {
		if later.index >= n {
			break
		}
		if !later.undone && verdict.Of(later.verdicts, slot).GetComplete() {
			return true
		}
	}
	return false
}

// hash tells this lesson from any other, also from one in a log that was made anew.
func (r *record) hash() uint64 {
	b := append(append(make([]byte, 0, 256), r.origin...), r.thread.content...)
	b = binary.AppendUvarint(b, r.version)
	b = binary.AppendVarint(b, r.time.AsTime().UnixNano())
	ranges := func(ranges []*threshv1.Range) {
		b = binary.AppendUvarint(b, uint64(len(ranges)))
		for _, r := range ranges {
			b = binary.AppendVarint(binary.AppendVarint(b, int64(r.GetStart())), int64(r.GetEnd()))
		}
	}
	for _, v := range r.verdicts {
		b = append(b, v.GetSlot()...)
		ranges(v.GetWrong())
		for _, f := range v.GetFillers() {
			ranges(f.GetPlaces())
		}
	}
	return hash64(b)
}

func hash64(b []byte) uint64 {
	sum := sha256.Sum256(b)
	return binary.BigEndian.Uint64(sum[:])
}

// History lists at most limit corrections, newest first. Unless it is zero, they are all
// older than the version `before`.
func (l *Ledger) History(before uint64, limit int) []*threshv1.CorrectionSummary {
	var history []*threshv1.CorrectionSummary
	for _, r := range slices.Backward(l.records) {
		if len(history) >= limit {
			break
		}
		if r.thread.erased || before != 0 && r.version >= before {
			continue
		}
		line := &threshv1.CorrectionSummary{CorrectionId: r.origin, Id: r.thread.id, Version: r.version, Author: r.author, Time: r.time, Undone: r.undone}
		for _, v := range r.verdicts {
			line.Slots = append(line.Slots, v.GetSlot())
		}
		history = append(history, line)
	}
	return history
}

// Export returns the part of an entry that is in force, as a correction that teaches it again.
// It returns nil if there is none, and for an empty text, which would mean a stored result.
func (l *Ledger) Export(version uint64, entry *threshv1.LogEntry) *threshv1.Correction {
	r := l.origins[entry.GetOrigin()].record
	if r == nil || r.version != version || entry.GetLesson().GetDocument().GetText() == "" {
		return nil
	}
	verdicts := slices.DeleteFunc(slices.Clone(r.verdicts), func(v *threshv1.Verdict) bool { return !l.holds(r, v) })
	if len(verdicts) == 0 {
		return nil
	}
	c := &threshv1.Correction{Id: r.thread.id, Author: r.author}
	setDocument(c, entry.GetLesson().GetDocument())
	verdict.Restate(c, verdicts)
	return c
}

// answer returns what the corrections in force say of a slot in a text, under whichever id.
// Its version is zero if they say nothing.
func (l *Ledger) answer(content, slot string) *threshv1.Answer {
	answer := &threshv1.Answer{ContentHash: content, Verdict: &threshv1.Verdict{Slot: slot}}
	var merged *threshv1.Verdict
	for _, r := range slices.Backward(l.byContent[content]) {
		if v := verdict.Of(r.verdicts, slot); v != nil && !r.undone {
			answer.Version = r.version
			if merged = verdict.Merge(v, merged); merged.GetComplete() {
				break
			}
		}
	}
	answer.Verdict.Complete, answer.Verdict.Wrong = merged.GetComplete(), merged.GetWrong()
	for _, f := range merged.GetFillers() {
		if f.GetValue() != "" {
			f = &threshv1.Filler{Places: f.GetPlaces()} // updates are stored, and hold no text
		}
		answer.Verdict.Fillers = append(answer.Verdict.Fillers, f)
	}
	return answer
}
