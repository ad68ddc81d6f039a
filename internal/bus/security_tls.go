package bus

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"

	"laggard/internal/trust"
)

// TLS says how to encrypt the connections to the brokers.
type TLS struct {
	// Enabled turns TLS on, as any of the other settings does too.
	Enabled bool `yaml:"enabled"`
	// CAFile holds the PEM certificates to trust instead of the system's.
	CAFile string `yaml:"ca_file"`
	// CertFile holds this client's PEM certificate, for mutual TLS.
	CertFile string `yaml:"cert_file"`
	// KeyFile holds the certificate's PEM key, without a passphrase.
	KeyFile string `yaml:"key_file"`
	// ServerName is the name in the brokers' certificates, if it is not each one's own.
	ServerName string `yaml:"server_name"`
}

// On reports whether connections are encrypted.
func (t TLS) On() bool { return t != TLS{} }

func (t TLS) validate() error {
	if (t.CertFile == "") != (t.KeyFile == "") {
		return errors.New("tls.cert_file and tls.key_file go together: set both, or neither")
	}
	return nil
}

func (t TLS) handshake(ctx context.Context, raw net.Conn, address string) (net.Conn, error) {
	cfg, err := t.load()
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(address)
	cfg.ServerName = cmp.Or(t.ServerName, host)
	conn := tls.Client(raw, cfg)
	switch err := conn.HandshakeContext(ctx); {
	case err == nil:
		return conn, nil
	case errors.As(err, new(x509.HostnameError)):
		return nil, fmt.Errorf("%w: use that name in kafka.brokers, or set kafka.tls.server_name", err)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return nil, fmt.Errorf("%w: set kafka.tls.ca_file to the authority that signed the broker's certificate, which must be in date", err)
	default:
		return nil, fmt.Errorf("TLS failed (%w): check that this port is the broker's SSL or SASL_SSL listener, and whether it wants kafka.tls.cert_file", err)
	}
}

func (t TLS) load() (*tls.Config, error) {
	cfg, err := trust.Only(t.CAFile)
	if err != nil {
		return nil, fmt.Errorf("kafka.tls.%w", err)
	}
	cfg = cmp.Or(cfg, &tls.Config{})
	if t.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("kafka.tls.cert_file and key_file must be a pair in PEM form, with no passphrase: %w", err)
		}
		cfg.Certificates = []tls.Certificate{pair}
	}
	return cfg, nil
}
