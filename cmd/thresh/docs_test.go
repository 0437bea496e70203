package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestTheManualsCommandsRun runs the shell blocks of docs/commands.md in order, on the sample mail.
func TestTheManualsCommandsRun(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "commands.md"))
	if err != nil {
		t.Fatal(err)
	}
	var shell strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		shell.Write(block[1])
	}
	folder := t.TempDir()
	script := "server\nsamples\nexec sh -ex manual.sh\nstderr 'Deleted model restored'\n-- manual.sh --\n" + shell.String()
	if err := os.WriteFile(filepath.Join(folder, "commands.txtar"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, scriptParams(folder))
}
