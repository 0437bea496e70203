package main

import (
	"context"
	"errors"
	"os"
	"time"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/client"
	"github.com/thresh-ie/thresh/pkg/fault"
)

// reconnectDelay is the pause before `results --follow` tries a lost server again.
const reconnectDelay = time.Second

type resultsCommand struct {
	target
	ID             string `arg:"" optional:"" help:"Print only this document's result."`
	Follow         bool   `short:"f" help:"Keep printing new results, also after the server restarts."`
	After          string `placeholder:"CURSOR" help:"Resume after the result with this cursor."`
	Consumer       string `placeholder:"NAME" help:"Resume from a place that the server keeps under this name. Results past it are never trimmed."`
	DeleteConsumer bool   `help:"Delete the place that --consumer names, and print nothing."`
	resultFormat
}

func (resultsCommand) Help() string {
	return `A consumer's place moves only after its results are written out, so a crash repeats results and loses none. Upsert them by id, keeping the highest order_key.

Examples:

	thresh results talks
	thresh results talks m1
	thresh results talks --format csv > talks.csv
	thresh results talks --follow --consumer calendar >> talks.jsonl`
}

func (c *resultsCommand) Validate() error {
	switch {
	case c.ID != "" && (c.Follow || c.After != "" || c.Consumer != ""):
		return errors.New("an id goes with none of --follow, --after and --consumer")
	case c.DeleteConsumer && c.Consumer == "":
		return errors.New("--delete-consumer needs --consumer NAME")
	}
	return nil
}

func (c *resultsCommand) Run(ctx context.Context, std *streams) error {
	model, api, err := c.open(std)
	if err != nil {
		return err
	}
	if c.DeleteConsumer {
		if _, err := api.DeleteConsumer(ctx, &threshv1.DeleteConsumerRequest{Model: c.Model, Consumer: c.Consumer}); err != nil {
			return err
		}
		std.say("Deleted consumer %s of %s.", c.Consumer, c.Model)
		return nil
	}
	out, err := c.output(ctx, std, model)
	if err != nil {
		return err
	}
	switch {
	case c.ID != "":
		result, err := model.Result(ctx, c.ID)
		if err != nil {
			return err
		}
		return out.result(result)
	case c.Follow:
		return c.follow(ctx, std, model, out)
	}
	return c.print(ctx, std, model, out, std.progressBesideOutput("reading"))
}

// follow prints results until it is stopped. A wrong address fails at once, but a server that
// has answered is waited for.
func (c *resultsCommand) follow(ctx context.Context, std *streams, model client.Model, out *output) error {
	if _, err := model.Get(ctx); err != nil {
		return err
	}
	for lost := false; ; lost = true {
		err := c.print(ctx, std, model, out, func() { lost = false })
		if ctx.Err() != nil && (err == nil || errors.Is(err, context.Canceled)) {
			return nil
		}
		if err != nil && fault.ReasonOf(err) != fault.Unavailable {
			return err
		}
		if !lost {
			std.say("Lost the server at %s; waiting for it.", c.Server)
		}
		select {
		case <-time.After(reconnectDelay):
		case <-ctx.Done():
			return nil
		}
	}
}

// print makes one call, and leaves in c where the next would resume.
func (c *resultsCommand) print(ctx context.Context, std *streams, model client.Model, out *output, step func()) error {
	for results, err := range model.Results(ctx, client.Watch{After: c.After, Follow: c.Follow, Consumer: c.Consumer}) {
		if err != nil {
			return err
		}
		for _, result := range results {
			if err := out.result(result); err != nil {
				return err
			}
			step()
		}
		// The consumer's place moves when this body ends.
		if err := out.flush(); err != nil {
			return err
		}
		c.After = results[len(results)-1].GetCursor()
		if c.Consumer != "" {
			c.After = ""
			if err := syncIfFile(std); err != nil {
				return err
			}
		}
	}
	return nil
}

// syncIfFile puts standard output on disk, if it is a file.
func syncIfFile(std *streams) error {
	if file, ok := std.out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file.Sync()
		}
	}
	return nil
}
