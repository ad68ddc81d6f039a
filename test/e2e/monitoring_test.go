//go:build real

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/internal/porttest"
)

func (s *site) freeAddress() string {
	s.Helper()
	return porttest.Reserve(s.T)
}

// monitor runs Debian's prometheus or prometheus-alertmanager until the test ends, and returns its URL.
func (s *site) monitor(name, config string, args ...string) string {
	s.Helper()
	program, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "true" {
		s.Skip("install Debian's " + name)
	}
	require.NoError(s, err)
	require.NoError(s, os.WriteFile(s.path(name+".yml"), []byte(config), 0o600))
	address := s.freeAddress()
	server := exec.CommandContext(s.Context(), program, append(args, "--config.file="+s.path(name+".yml"), "--web.listen-address="+address, "--log.level=error")...)
	server.Stderr = s.Output()
	require.NoError(s, server.Start())
	s.Cleanup(func() { _ = server.Wait() })
	s.eventually(name+" is ready", func(c *assert.CollectT) { assert.NoError(c, getJSON("http://"+address+"/-/ready", nil)) })
	return "http://" + address
}

// getJSON reads no body if answer is nil.
func getJSON(url string, answer any) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	} else if answer == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
