package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randoms[T int16 | int32 | uint32](random *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(random.Uint32())
	}
	return values
}

func TestHashKernelsEqualTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 70 {
		values, got := randoms[uint32](random, n), randoms[uint32](random, n+9) // the rest must stay
		want := slices.Clone(got)
		Seed(got, 7, values)
		seedPlain(want, 7, values)
		MixInto(got, values)
		mixPlain(want, values)
		if !slices.Equal(got, want) {
			t.Fatalf("%d values: got %v, want %v", n, got, want)
		}
	}
}

func TestSumKernelsEqualTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for n := range 40 {
		width := Lanes * (1 + n%3)
		step, stride := width+Lanes*(n%2), width+Lanes*(n%5)
		rows := randoms[uint32](random, n)
		for i := range rows {
			rows[i] %= 10
		}
		narrow, wide, got := randoms[int16](random, 10*stride), randoms[int32](random, 10*stride), randoms[int32](random, n*step)
		want := slices.Clone(got)
		AddRows16(got, step, narrow, stride, width, rows)
		addRowsPlain(want, step, narrow, stride, width, rows)
		AddRows32(got, step, wide, stride, width, rows)
		addRowsPlain(want, step, wide, stride, width, rows)
		if !slices.Equal(got, want) {
			t.Fatalf("%d rows of %d: got %v, want %v", n, width, got, want)
		}
		above := make([]uint32, len(got))
		if above = above[:abovePlain(above, got, 1<<29)]; !slices.Equal(Above(nil, got, 1<<29), above) {
			t.Fatalf("Above differs from its twin on %v", got)
		}
	}
}

func TestARowOutsideTheTablePanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	AddRows16(make([]int32, Lanes), Lanes, make([]int16, Lanes), Lanes, Lanes, []uint32{1})
}
