package bus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	krb5 "github.com/jcmturner/gokrb5/v8/client"
	krb5config "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
)

// kerberosLogin keeps its tickets, so that a connection costs the KDC nothing.
// After any failure it starts again from the files.
type kerberosLogin struct {
	mu     sync.Mutex
	client *krb5.Client
}

func (k *kerberosLogin) begin(ctx context.Context, cfg SASL, address string) (_ sasl.Session, _ []byte, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := ctx.Err(); err != nil { // it has waited behind a KDC that is down
		return nil, nil, err
	}
	if k.client == nil {
		if k.client, err = cfg.kerberosClient(); err != nil {
			return nil, nil, err
		}
	}
	session, token, err := kerberos.Auth{Client: k.client, Service: cfg.Service}.AsMechanism().Authenticate(ctx, address)
	if err != nil {
		who := k.client.Credentials.UserName() + "@" + k.client.Credentials.Domain()
		k.drop()
		return nil, nil, fmt.Errorf("no Kerberos ticket for %s: %s (%w)", who, kerberosAdvice(err), err)
	}
	return session, token, nil
}

func (k *kerberosLogin) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.drop()
}

func (k *kerberosLogin) drop() {
	if k.client != nil {
		k.client.Destroy()
		k.client = nil
	}
}

// kerberosAdvice goes by the text, since the library flattens its errors.
func kerberosAdvice(err error) string {
	for _, known := range [][2]string{
		{"S_PRINCIPAL_UNKNOWN", "the KDC has no principal SERVICE/HOST for this broker: check kafka.sasl.service, and give brokers by their full names"},
		{"C_PRINCIPAL_UNKNOWN", "the KDC does not know it: check kafka.sasl.keytab"},
		{"SKEW", "this clock and the KDC's disagree: run NTP"},
		{"Networking_Error", "the KDC cannot be reached: check the realm in kafka.sasl.kerberos_config"},
		{"defined KDCs", "kafka.sasl.kerberos_config names no KDC for the realm, and files that it includes are not read"},
	} {
		if strings.Contains(err.Error(), known[0]) {
			return known[1]
		}
	}
	return "kafka.sasl.keytab may be out of date: try it with `kinit -kt`"
}

func (s SASL) kerberosClient() (*krb5.Client, error) {
	content, err := os.ReadFile(s.Keytab)
	if err != nil {
		return nil, fmt.Errorf("kafka.sasl.keytab: %w", err)
	}
	keys := keytab.New()
	if keys.Unmarshal(content) != nil || len(keys.Entries) == 0 { // the error can quote the keys
		return nil, fmt.Errorf("kafka.sasl.keytab: %s is no keytab: `klist -k` must be able to list it", s.Keytab)
	}
	name, realm, err := choosePrincipal(keys, s.Principal)
	if err != nil {
		return nil, err
	}
	realms, err := readKerberosConfig(s.KerberosConfig)
	if err != nil {
		return nil, fmt.Errorf("kafka.sasl.kerberos_config: %w", err)
	}
	// Active Directory does not negotiate FAST.
	return krb5.NewWithKeytab(name, realm, keys, realms, krb5.DisablePAFXFAST(true)), nil
}

// choosePrincipal lets Hadoop's _HOST stand for whichever host the keytab was made for.
func choosePrincipal(keys *keytab.Keytab, wanted string) (name, realm string, _ error) {
	var held []string
	for _, entry := range keys.Entries {
		parts, realm := entry.Principal.Components, entry.Principal.Realm
		name := strings.Join(parts, "/")
		spellings := []string{"", name, name + "@" + realm}
		if len(parts) == 2 {
			spellings = append(spellings, parts[0]+"/_HOST", parts[0]+"/_HOST@"+realm)
		}
		if slices.Contains(spellings, wanted) {
			return name, realm, nil
		}
		held = append(held, name+"@"+realm)
	}
	return "", "", fmt.Errorf("kafka.sasl.principal %q is not in the keytab: use one of %v", wanted, slices.Compact(held))
}

// Red Hat sets this to "fallback", which the library refuses though it does not use the setting.
var canonicalize = regexp.MustCompile(`(?m)^\s*dns_canonicalize_hostname\b.*$`)

func readKerberosConfig(path string) (*krb5config.Config, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	cfg, err := krb5config.NewFromString(canonicalize.ReplaceAllString(string(text), ""))
	if errors.As(err, new(krb5config.UnsupportedDirective)) { // of Kerberos 4, and skipped
		return cfg, nil
	}
	return cfg, err
}
