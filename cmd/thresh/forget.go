package main

import (
	"context"
	"fmt"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
)

type forgetCommand struct {
	target
	ID  string `arg:"" help:"The document's id."`
	Yes bool   `help:"Confirm it. It cannot be undone."`
}

func (forgetCommand) Help() string {
	return `It takes back the document's corrections, erases its text from every stream and checkpoint, and publishes a tombstone, so that consumers can erase their copies.

Example:

	thresh forget talks m1 --yes`
}

func (c *forgetCommand) Run(ctx context.Context, std *streams) error {
	if !c.Yes {
		return fmt.Errorf("this erases document %q and its corrections from %s for good: confirm it with --yes", c.ID, c.Model)
	}
	_, api, err := c.open(std)
	if err != nil {
		return err
	}
	reply, err := api.Forget(ctx, &threshv1.ForgetRequest{Model: c.Model, Id: c.ID})
	if err != nil {
		return err
	}
	if reply.GetErased() == 0 {
		std.say("%s held nothing under the id %q, so nothing was erased. Its tombstone is published.", c.Model, c.ID)
	} else {
		std.say("Forgot %q, and erased %s.", c.ID, count(int(reply.GetErased()), "stored message"))
	}
	return std.receipt(reply)
}
