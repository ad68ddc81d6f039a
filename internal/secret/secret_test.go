package secret_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/internal/secret"
)

func inFile(t *testing.T, content string) secret.Text {
	t.Helper()
	path := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return secret.Text("file:" + path)
}

func TestASecretIsTheSameHoweverItsFileWasSaved(t *testing.T) {
	const want = " open sesame "
	for _, s := range []secret.Text{want, inFile(t, want), inFile(t, want+"\n"), inFile(t, "\ufeff"+want+"\r\n\r\n")} {
		got, err := s.Reveal()
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, s != want, s.InFile())
	}
}

func TestAFileThatHoldsNoSecretIsRefusedUnquoted(t *testing.T) {
	for content, want := range map[string]string{
		"\n":                            "is empty",
		"user\nsesame\n":                "one short line",
		"\xff\xfes\x00e\x00":            "UTF-8",
		strings.Repeat("sesame", 20000): "one short line",
	} {
		_, err := inFile(t, content).Reveal()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "sesame")
	}
	_, err := (inFile(t, "x") + "-gone").Reveal()
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestASecretDoesNotShow(t *testing.T) {
	cfg := struct{ Password secret.Text }{"sesame"}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %q", cfg, cfg, cfg, cfg.Password)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "config", cfg, "password", cfg.Password)
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "config", cfg, "password", cfg.Password)
	assert.NotContains(t, out.String(), "sesame")
	assert.Equal(t, 8, strings.Count(out.String(), "(secret)"))
}
