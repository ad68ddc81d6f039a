package archive

import (
	"context"
	"io"
	"os"
)

// openFile opens a file whose reads fail once ctx ends.
func openFile(ctx context.Context, path string) (io.ReadCloser, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return detach(ctx, func() (io.ReadCloser, error) { return os.Open(path) }), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return cancellable{file, ctx}, nil
}

func openStream(ctx context.Context, r io.Reader) io.ReadCloser {
	return detach(ctx, func() (io.ReadCloser, error) { return io.NopCloser(r), nil })
}

type cancellable struct {
	io.ReadCloser
	ctx context.Context
}

func (c cancellable) Read(b []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.ReadCloser.Read(b)
}

// detach leaves the opening and reading to a goroutine. A pipe or a terminal can
// block in either for ever, and nothing portable interrupts that.
func detach(ctx context.Context, open func() (io.ReadCloser, error)) io.ReadCloser {
	r, w := io.Pipe()
	forget := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer forget()
		source, err := open()
		if err == nil {
			defer source.Close()
			_, err = io.Copy(w, source)
		}
		w.CloseWithError(err)
	}()
	return r
}
