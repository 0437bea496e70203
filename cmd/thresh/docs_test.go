package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// runShellBlocks runs a page's shell blocks that use thresh, in order, on the sample mail. Then it
// runs the check, which is a line of a script.
func runShellBlocks(t *testing.T, page, check string) {
	text, err := os.ReadFile(filepath.Join("..", "..", page))
	if err != nil {
		t.Fatal(err)
	}
	var shell strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		if strings.Contains(block[1], "thresh ") {
			shell.WriteString(block[1])
		}
	}
	folder := t.TempDir()
	script := "server\nsamples\nexec sh -ex manual.sh\n" + check + "\n-- manual.sh --\n" + shell.String()
	if err := os.WriteFile(filepath.Join(folder, "manual.txtar"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, scriptParams(folder))
}

func TestTheManualsCommandsRun(t *testing.T) {
	runShellBlocks(t, "docs/commands.md", "stderr 'Deleted model restored'")
}

func TestTheReadmesCommandsRun(t *testing.T) {
	runShellBlocks(t, "README.md", "stdout ',Room 7,.*,Tom Okafor,'")
}
