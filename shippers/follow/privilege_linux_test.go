package follow

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The test runs itself again as "nobody", and that run prints what it saw.
func TestYARNsClosedFoldersTakeOneCapability(t *testing.T) {
	if dir := os.Getenv("FOLLOW_DIR"); dir != "" {
		out, now := &outbox{}, time.Now()
		f, err := New(Options{Dirs: []string{dir}, Zone: time.UTC, Checkpoint: os.Getenv("FOLLOW_STATE")}, out, slog.Default(), now)
		if err != nil {
			fmt.Println("refused:", err)
			return
		}
		for range 150 * time.Second / Tick {
			f.Poll(now)
			now = now.Add(Tick)
		}
		fmt.Printf("%+v\n", f.Stats())
		return
	}
	if _, err := exec.LookPath("setpriv"); err != nil || os.Geteuid() != 0 {
		t.Skip("needs root and setpriv")
	}
	n := newNode(t)
	n.append(n.path(0, 1, "syslog"), n.opening(), n.launch(1))
	home := t.TempDir()
	for dir, mode := range map[string]os.FileMode{filepath.Dir(home): 0o755, n.opts.Dirs[0]: 0o755, home: 0o777} {
		require.NoError(t, os.Chmod(dir, mode))
	}
	self, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(home+"/test", self, 0o755))
	asNobody := func(capabilities string) string {
		cmd := exec.CommandContext(t.Context(), "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
			"--inh-caps="+capabilities, "--ambient-caps="+capabilities, home+"/test", "-test.run=^"+t.Name()+"$")
		cmd.Env = []string{"FOLLOW_DIR=" + n.opts.Dirs[0], "FOLLOW_STATE=" + home + "/state.json"}
		text, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", text)
		return string(text)
	}

	assert.Regexp(t, `(?s)(ERROR[^\n]*CAP_DAC_READ_SEARCH[^\n]*application_1_0000.*){3}Understood:0`, asNobody("-all"))
	require.NoError(t, os.Chmod(n.opts.Dirs[0], 0o710))
	assert.Regexp(t, `refused: .*CAP_DAC_READ_SEARCH`, asNobody("-all"))
	granted := asNobody("+dac_read_search")
	assert.Contains(t, granted, "{Understood:1 ")
	assert.NotContains(t, granted, "ERROR")
}
