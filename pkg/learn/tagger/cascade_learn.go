package tagger

import (
	"cmp"
	"slices"

	"github.com/thresh-ie/thresh/pkg/learn/winnow"
	"github.com/thresh-ie/thresh/pkg/text/annotate"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/graph"
)

// A document has come out right when its fillers score above sure, and nothing else above likely.
const likely, sure = -1, 0

// learners is the owner of the workspaces that learners use. They share them, so that a document
// is annotated once for all slots.
const learners = 0

// cascadeLearner trains one slot. It scores with the same code and the same fixed-point weights
// that a worker serves.
type cascadeLearner struct {
	*cascade
	tokens, spans *winnow.Store
	extent

	table    tokenTable
	answers  answers
	proposed []Candidate
	trained  []graph.Node
}

func (c *cascade) NewLearner([]string) Learner {
	l := &cascadeLearner{cascade: c, tokens: winnow.NewStore(slotColumns, winnow.BalancedNumbers), spans: winnow.NewStore(1, winnow.BalancedNumbers)}
	l.table = newTokenTable(l.tokens.Table, slotColumns, c.workspaces.stamp())
	return l
}

func (l *cascadeLearner) Learn(lesson Lesson, _ Past) Outcome {
	doc := lesson.Example.(plainExample).Document
	work := l.workspaces.take(learners)
	if work.graph.Doc != doc {
		work.load(doc)
	}
	l.look(work)
	l.proposed = work.appendCandidates(l.proposed[:0])
	l.settle(work, lesson.Truths[0])
	mistakes := l.mistakes(work, likely)
	l.train(work)
	for range l.Repeats {
		if l.look(work); l.mistakes(work, sure) == 0 {
			break
		}
		l.train(work)
	}
	l.tokens.EndLesson(l.MaxFeatures)
	l.spans.EndLesson(l.MaxFeatures)
	l.table.stamp = l.workspaces.stamp()
	l.workspaces.give(work, learners, len(doc.Text))
	return Outcome{l.proposed, mistakes}
}

// look proposes candidates. It marks more tokens than serving does: all that might need training.
func (l *cascadeLearner) look(work *cascadeWorkspace) {
	floor := min(fixed(l.Floor), l.Token.Settled()-winnow.One, -surest)
	work.propose(&l.table, []cascadeSlot{{l.spans.Table, l.extent}}, floor)
}

// settle turns a truth into answers, and stretches the slot's extent to them.
func (l *cascadeLearner) settle(work *cascadeWorkspace, truth Truth) {
	l.answers.settle(truth, func(r document.Range) (tokens run) {
		tokens.first, tokens.last = work.Tokens(work.graph, r)
		return tokens
	}, func(places []run) []float64 {
		pairs, scores := make([]pair, len(places)), make([]float64, len(places))
		for i, place := range places {
			pairs[i] = work.pairOf(place)
		}
		work.scoreSpans(pairs, []cascadeSlot{{span: l.spans.Table}})
		for i := range pairs {
			scores[i] = pairs[i].score()
		}
		return scores
	})
	gaps := work.graph.Values(l.gap)
	for _, r := range l.answers.right {
		l.longest = max(l.longest, r.last-r.first+1)
		l.paragraphs = l.paragraphs || slices.Contains(gaps[r.first+1:r.last+1], annotate.GapBlankLine)
	}
}

// pairOf makes a pair of a run that was not proposed, in a workspace that looks at one slot.
func (w *cascadeWorkspace) pairOf(r run) pair {
	score := func(marks []mark, token graph.Node) int32 {
		if at, ok := slices.BinarySearchFunc(marks, token, func(m mark, token graph.Node) int { return cmp.Compare(m.token, token) }); ok {
			return marks[at].score
		}
		return -surest
	}
	return pair{run: r, begin: score(w.marks[beginColumn], r.first), end: score(w.marks[endColumn], r.last), rank: uint32(len(w.pairs))}
}

// mistakes counts the wrong candidates that are likely, and the right spans that score no more than least.
func (l *cascadeLearner) mistakes(work *cascadeWorkspace, least float64) int {
	mistakes := len(l.answers.right)
	for i := range work.pairs {
		p := &work.pairs[i]
		if verdict := l.answers.of(p.run); verdict == right && p.score() > least {
			mistakes--
		} else if verdict == wrong && p.score() > likely {
			mistakes++
		}
	}
	return mistakes
}

// train learns from the last look. The span classifier thus sees the candidates that the token
// classifiers gave before they knew the answer, as it will when serving.
func (l *cascadeLearner) train(work *cascadeWorkspace) {
	l.trainSpans(work)
	l.trainTokens(work)
	l.table.stamp = l.workspaces.stamp()
}

func (l *cascadeLearner) trainSpans(work *cascadeWorkspace) {
	byPlace := func(a, b pair) int { return a.compare(b.run) }
	slices.SortFunc(work.pairs, byPlace)
	proposed := len(work.pairs)
	for _, r := range slices.Concat(l.answers.right, l.answers.wrong) {
		if _, found := slices.BinarySearchFunc(work.pairs[:proposed], pair{run: r}, byPlace); !found {
			work.pairs = append(work.pairs, work.pairOf(r))
		}
	}
	slices.SortStableFunc(work.pairs, byPlace)
	for batch := range slices.Chunk(work.pairs, batchSpans) {
		lists := work.senseSpans(batch)
		for i, p := range batch {
			if verdict := l.answers.of(p.run); verdict != unknown {
				l.Span.Learn(l.spans, 0, lists.Of(i), verdict == right)
			}
		}
	}
}

func (l *cascadeLearner) trainTokens(work *cascadeWorkspace) {
	l.trained = l.trained[:0]
	for _, r := range l.answers.right {
		l.trained = append(l.trained, r.first, r.last)
	}
	for _, marks := range work.marks {
		for _, m := range marks {
			l.trained = append(l.trained, m.token)
		}
	}
	slices.Sort(l.trained)
	for block := range slices.Chunk(slices.Compact(l.trained), blockTokens) {
		lists := work.sense(block)
		for i, token := range block {
			for column, verdict := range l.answers.ofToken(token) {
				if verdict != unknown {
					l.Token.Learn(l.tokens, column, lists.Of(i), verdict == right)
				}
			}
		}
	}
}

func (l *cascadeLearner) Snapshot() []byte {
	return l.spans.AppendSnapshot(l.tokens.AppendSnapshot(l.head(snapshotPatch)))
}

func (l *cascadeLearner) Delta() []byte {
	return l.spans.AppendDelta(l.tokens.AppendDelta(l.head(deltaPatch)))
}

func (l *cascadeLearner) Digest() uint64 { return l.digest(l.tokens.Digest(), l.spans.Digest()) }

func (l *cascadeLearner) Features() int { return l.tokens.Len() + l.spans.Len() }

func (l *cascadeLearner) MarshalBinary() ([]byte, error) {
	return l.spans.AppendState(l.tokens.AppendState(l.head(wholeState))), nil
}

func (l *cascadeLearner) UnmarshalBinary(state []byte) (err error) {
	l.extent, state, err = readCascadeHead(state, wholeState)
	for _, store := range []*winnow.Store{l.tokens, l.spans} {
		if err == nil {
			state, err = store.Restore(state)
		}
	}
	l.table = newTokenTable(l.tokens.Table, slotColumns, l.workspaces.stamp())
	return err
}
