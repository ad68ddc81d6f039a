package host

import (
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// forgetEvery bounds how long a name may stand for a device that it has left.
const forgetEvery = time.Minute

// keptFiles holds open the kernel files that every sample reads, since finding
// and opening one costs more than reading it.
type keptFiles struct {
	open   map[string]*os.File
	found  map[string]bool
	buffer []byte
	until  time.Time
}

func (k *keptFiles) advance(now time.Time) {
	if now.Before(k.until) {
		return
	}
	k.close()
	k.open, k.found, k.until = map[string]*os.File{}, map[string]bool{}, now.Add(forgetEvery)
}

// read returns the whole file as it is now, or "" if it cannot be read.
func (k *keptFiles) read(path string) string {
	file := k.open[path]
	if file == nil {
		// os.Open would add the file to the poller, which its events would then wake.
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return ""
		}
		file = os.NewFile(uintptr(fd), path)
		k.open[path] = file
	}
	for {
		switch n, err := file.ReadAt(k.buffer, 0); {
		case errors.Is(err, io.EOF):
			return strings.TrimSpace(string(k.buffer[:n]))
		case err != nil: // its device may be gone, and another take the name
			_ = file.Close()
			delete(k.open, path)
			return ""
		}
		k.buffer = make([]byte, max(2*len(k.buffer), 8<<10))
	}
}

func (k *keptFiles) exists(path string) bool {
	found, asked := k.found[path]
	if !asked {
		found = exists(path)
		k.found[path] = found
	}
	return found
}

func (k *keptFiles) close() {
	for _, file := range k.open {
		_ = file.Close()
	}
	clear(k.open)
}
