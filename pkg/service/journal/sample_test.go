package journal

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/internal/invent"
	"github.com/thresh-ie/thresh/pkg/service/bus/bustest"
	"github.com/thresh-ie/thresh/pkg/service/scan"
)

var rewrite = flag.Bool("rewrite", false, "write the sample of a new format")

const samplePath = "testdata/format-1.json"

type storedMessage struct {
	Subject string
	Header  nats.Header
	Data    []byte
}

func TestStoredMessagesOfFormat1StillOpen(t *testing.T) {
	t.Parallel()
	if *rewrite {
		writeSample(t)
	}
	b, ctx := bustest.Start(t), t.Context()
	var sample []storedMessage
	if err := json.Unmarshal(must(os.ReadFile(samplePath)), &sample); err != nil {
		t.Fatal(err)
	}
	for _, m := range sample {
		must(b.JS.PublishMsg(ctx, &nats.Msg{Subject: m.Subject, Header: m.Header, Data: m.Data}))
	}
	j := open(t, b)
	if m := must(j.Cached(ctx, "talks")); m.GetVersion() != 5 || m.GetSettings().GetLocale() != "en-GB" {
		t.Error(m)
	}
	if ids := must(exported(ctx, j)); !slices.Equal(ids, []string{"talk-1"}) {
		t.Error(ids)
	}
	snapshots := j.Snapshots("talks", j.Known("talks").Created)
	if updates := must(snapshots.Load(ctx, must(snapshots.Sets(ctx))[0])); updates[0].GetVersion() != 5 {
		t.Error(updates)
	}
}

func writeSample(t *testing.T) {
	b, ctx := bustest.Start(t), t.Context()
	j, settings := taught(t, b, 2), invent.Settings()
	settings.Locale = "en-GB"
	must(j.Configure(ctx, "talks", settings, 0))
	must(j.Undo(ctx, &threshv1.UndoRequest{Model: "talks", Id: "talk-0"}))
	err := j.Snapshots("talks", 1).Save(ctx, SnapshotSet{Version: 5, Shards: 1, Build: "b"}, 0, must(proto.Marshal(&threshv1.Update{Version: 5})), 0)
	var sample []storedMessage
	for _, stream := range []*scan.Reader{j.stream, scan.New(b, b.Checkpoints)} {
		for _, m := range must(stream.Page(ctx, ">", 1)) {
			sample = append(sample, storedMessage{m.Subject, scan.OwnHeaders(m.Header), m.Data})
		}
	}
	if err := errors.Join(err, os.WriteFile(samplePath, must(json.MarshalIndent(sample, "", " ")), 0o600)); err != nil {
		t.Fatal(err)
	}
}
