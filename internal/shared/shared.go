// Package shared finds the corpora and peers that tests and benchmarks measure against.
// They cannot be redistributed, so they lie outside the repository.
package shared

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Find returns the path of a file in the shared folder: THRESH_SHARED, or else the folder
// "shared" beside the repository.
func Find(parts ...string) (string, error) {
	folder := os.Getenv("THRESH_SHARED")
	if folder == "" {
		root, err := repository()
		if err != nil {
			return "", err
		}
		folder = filepath.Join(filepath.Dir(root), "shared")
	}
	path := filepath.Join(append([]string{folder}, parts...)...)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("the shared corpora are absent (set THRESH_SHARED): %w", err)
	}
	return path, nil
}

// Path is Find for a test, which it skips if the file is absent.
func Path(t testing.TB, parts ...string) string {
	t.Helper()
	path, err := Find(parts...)
	if err != nil {
		Skip(t, err.Error())
	}
	return path
}

// Skip skips a test for want of something outside the repository. With THRESH_TEST_ALL
// set, as in CI, it fails the test.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("THRESH_TEST_ALL") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func repository() (string, error) {
	folder, err := os.Getwd()
	for err == nil && folder != filepath.Dir(folder) {
		if _, missing := os.Stat(filepath.Join(folder, "go.mod")); missing == nil {
			return folder, nil
		}
		folder = filepath.Dir(folder)
	}
	return "", fmt.Errorf("not inside the repository: %w", os.ErrNotExist)
}
