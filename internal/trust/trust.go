// Package trust checks the settings by which a server is reached: its address, and its ca_file.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// Only returns a configuration that trusts the certificates in caFile and no
// others. With no file it returns nil, which to net/http means the system's.
func Only(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return nil, nil
	}
	text, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("ca_file: %w", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("ca_file: %s holds no certificate in PEM form: `keytool -list -rfc` prints a Java truststore so", caFile)
	}
	return &tls.Config{RootCAs: authorities}, nil
}
