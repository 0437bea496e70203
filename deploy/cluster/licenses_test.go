package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestReleasesCarryTheLicences(t *testing.T) {
	folder := t.TempDir()
	copier := exec.CommandContext(t.Context(), "sh", "deploy/copy-licenses", folder)
	copier.Dir = filepath.Join("..", "..")
	if output, err := copier.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, name := range []string{"NOTICE", "licenses/wamerican.txt", "licenses/go/LICENSE", "licenses/google.golang.org/grpc/NOTICE.txt", "licenses/github.com/nats-io/nats-server/v2/LICENSE"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
			t.Error(err)
		}
	}
}
