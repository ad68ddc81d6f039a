package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// release builds the released binary. It returns no path if none is wanted.
func (b *bench) release(ctx context.Context) (string, error) {
	if !b.released {
		return "", nil
	}
	source, binary := filepath.Join(b.dir, "release"), filepath.Join(b.dir, "laggard-released")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/laggard") //nolint:gosec // the path is our own
	build.Dir = source
	for _, cmd := range []*exec.Cmd{exec.CommandContext(ctx, "test/release/source", source), build} { //nolint:gosec // likewise
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build the release, or pass -released=false: %w: %s", err, out)
		}
	}
	return binary, nil
}
