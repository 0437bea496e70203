package read_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/evaluate"
)

// orderMail has amounts and counts that only their row and column headers tell apart.
func orderMail(random *rand.Rand, shuffled bool) *threshv1.Correction {
	numbers := random.Perm(900)
	next := func(format string) string {
		numbers = numbers[1:]
		return fmt.Sprintf(format, 100+numbers[0])
	}
	total, shipped := next("$%d.50"), next("%d")
	items := []string{
		next("Lamp<td>%d<td>") + next("%d"), next("Shade<td>%d<td>") + shipped, next("Cord<td>%d<td>") + next("%d"),
	}
	sums := []string{next("Goods<td>$%d.50"), next("Freight<td>$%d.50"), "Total<td>" + total, next("Paid<td>$%d.50")}
	rows := func(rows []string) string {
		if shuffled {
			random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
		return "<tr><td>" + strings.Join(rows, "<tr><td>")
	}
	body := "<table><tr><td><p>Here is your order.<table><tr><th>Item<th>Ordered<th>Shipped" + rows(items) +
		"</table><table>" + rows(sums) + "</table><p>Goodbye</table>"
	return &threshv1.Correction{
		Content: []byte(head + "Content-Type: text/html\n\n" + body),
		Values:  map[string]*threshv1.Texts{"total": {Texts: []string{total}}, "shipped": {Texts: []string{shipped}}},
	}
}

func TestValuesAreFoundByHeaderWhenRowsMove(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	settings := &threshv1.Settings{Slots: []*threshv1.Slot{{Name: "total"}, {Name: "shipped"}}}
	orders := func(count int, shuffled bool) (samples []evaluate.Sample) {
		for range count {
			sample, err := evaluate.NewSample(settings, orderMail(random, shuffled), nil)
			if err != nil {
				t.Fatal(err)
			}
			samples = append(samples, sample)
		}
		return samples
	}
	report, err := evaluate.Trial{Settings: settings, Train: orders(20, false), Test: orders(50, true)}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, slot := range settings.GetSlots() {
		if right := report.OneAnswer.Slots[slot.GetName()].Right; right < 48 {
			t.Errorf("%s is right in %d of 50 orders", slot.GetName(), right)
		}
	}
}
