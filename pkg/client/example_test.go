package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/client"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/service/server"
)

func Example() {
	ctx := context.Background()
	address, stop := startServer(ctx) // for `thresh serve`, use client.DefaultAddress
	defer stop()

	thresh, err := client.New(address, client.Options{})
	check(err)
	defer thresh.Close()

	talks := thresh.Model("talks")
	_, err = talks.Create(ctx, &threshv1.Settings{Slots: []*threshv1.Slot{{Name: "speaker"}}})
	check(err)

	for _, name := range []string{"Ana Berg", "Omar Haddad", "Wei Zhang", "Grace Mwangi"} {
		_, err = talks.Teach(ctx, &threshv1.Correction{
			Text:   "Talk by " + name + " at 3 pm",
			Values: map[string]*threshv1.Texts{"speaker": {Texts: []string{name}}},
		})
		check(err)
	}

	results, err := talks.Extract(ctx, &threshv1.Input{Text: "Talk by Lena Fischer at 4 pm"})
	check(err)
	for _, span := range results[0].GetSpans() {
		fmt.Println(span.GetLabel(), "=", span.GetText())
	}

	_, err = thresh.Model("tlaks").Get(ctx)
	fmt.Println(fault.ReasonOf(err))
	// Output:
	// speaker = Lena Fischer
	// unknown_model
}

func startServer(ctx context.Context) (address string, stop func()) {
	folder, err := os.MkdirTemp("", "thresh-example-")
	check(err)
	running, err := server.Start(ctx, server.Config{Data: folder})
	check(err)
	return running.GRPCAddr(), func() {
		check(running.Stop())
		check(os.RemoveAll(folder))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
