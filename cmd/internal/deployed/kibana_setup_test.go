package deployed_test

import (
	"bytes"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/cmd/internal/cli"
	"laggard/internal/broker"
	"laggard/sinks/kibana"
)

func laggard(t *testing.T, args ...string) (code int, output string) {
	t.Helper()
	var out bytes.Buffer
	return cli.Run(t.Context(), args, cli.Process{Stdout: &out, Stderr: &out}), out.String()
}

func TestSetupUploadsAsKibanaDocumentsAndIsSafeToRepeat(t *testing.T) {
	uploads := make(chan []byte, 2)
	mock := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "POST /base/s/ops/api/saved_objects/_import?overwrite=true", r.Method+" "+r.RequestURI)
		assert.Equal(t, "ApiKey sesame", r.Header.Get("Authorization"))
		assert.NotEmpty(t, r.Header.Get("kbn-xsrf"))
		if file, header, err := r.FormFile("file"); assert.NoError(t, err) {
			assert.Equal(t, ".ndjson", filepath.Ext(header.Filename))
			upload, _ := io.ReadAll(file)
			uploads <- upload
		}
		_, _ = io.WriteString(w, `{"success":true,"successCount":22}`)
	}))
	defer mock.Close()
	authority, key := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mock.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(key, []byte("sesame\n"), 0o600))
	kafka, err := broker.Start(broker.Config{})
	require.NoError(t, err)
	defer kafka.Close()

	_, printed := laggard(t, "setup", "--cluster=prod", "--print-kibana")
	for range 2 {
		code, output := laggard(t, "setup", "--cluster=prod", "--brokers", kafka.Addr(), "--set=kibana.url="+mock.URL+"/base/",
			"--set=kibana.space=ops", "--set=kibana.ca_file="+authority, "--set=kibana.api_key=file:"+key)
		require.Zero(t, code, output)
		assert.Contains(t, output, "topics laggard.prod.* are ready")
		assert.Contains(t, output, "elasticsearch: left out, since elasticsearch.addresses is not set")
		assert.Contains(t, output, mock.URL+"/base/s/ops/app/dashboards#/view/laggard-prod-overview")
		assert.Equal(t, printed, string(<-uploads))
	}
}

func TestTheLinkIsToTheCopyInASecondSpace(t *testing.T) {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"success":true,"successResults":[{"type":"dashboard","id":"laggard-prod-node","destinationId":"0b1e"},
			{"type":"dashboard","id":"laggard-prod-overview","destinationId":"7c2f"}]}`)
	}))
	defer mock.Close()
	overview, err := kibana.Import(t.Context(), kibana.Config{URL: mock.URL, Space: "second"}, "prod")
	require.NoError(t, err)
	assert.Equal(t, mock.URL+"/s/second/app/dashboards#/view/7c2f", overview)
}

func TestAnImportThatFailsSaysWhy(t *testing.T) {
	for want, answer := range map[string]struct {
		status int
		body   string
	}{
		"laggard-default-node: missing_references": {200, `{"success":false,"errors":[{"id":"laggard-default-node","error":{"type":"missing_references"}}]}`},
		"did not succeed":                          {200, `{}`},
		"not Kibana's":                             {200, `<html>Log in</html>`},
		"check username and password":              {401, ``},
		"check url":                                {302, ``},
		"when Kibana is ready":                     {503, `Kibana server is not ready yet`},
	} {
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			assert.Equal(t, "POST ops sesame", r.Method+" "+user+" "+password)
			w.Header().Set("Location", "/login")
			w.WriteHeader(answer.status)
			_, _ = io.WriteString(w, answer.body)
		}))
		code, output := laggard(t, "setup", "--set=kibana.url="+mock.URL, "--set=kibana.username=ops", "--set=kibana.password=sesame")
		mock.Close()
		assert.Equal(t, 1, code)
		assert.Contains(t, output, want)
		assert.NotContains(t, output, "sesame")
	}
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	for want, cfg := range map[string]kibana.Config{
		"not a URL":        {URL: "kibana:5601"},
		"has credentials":  {URL: "https://ops:sesame@kibana"},
		"follows /s/":      {Space: "../Ops"},
		"keep one":         {Username: "ops", APIKey: "sesame"},
		"without username": {Password: "sesame"},
	} {
		err := cfg.Validate()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "sesame")
	}
}
