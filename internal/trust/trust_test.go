package trust

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheFilesCertificatesAreTrusted(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	path := filepath.Join(t.TempDir(), "ca.pem")
	_, err := Only(path)
	require.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, os.WriteFile(path, server.Certificate().Raw, 0o600))
	_, err = Only(path)
	require.ErrorContains(t, err, "ca_file: "+path+" holds no certificate in PEM form")

	require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	cfg, err := Only(path)
	require.NoError(t, err)
	want := x509.NewCertPool()
	want.AddCert(server.Certificate())
	assert.True(t, want.Equal(cfg.RootCAs))
}

func TestNoFileLeavesTheSystemsAuthorities(t *testing.T) {
	cfg, err := Only("")
	require.NoError(t, err)
	assert.Nil(t, cfg)
}
