// Package kerberos turns a keytab's settings into a Kerberos client.
package kerberos

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	krb5 "github.com/jcmturner/gokrb5/v8/client"
	krb5config "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// Login names the files that a client needs.
type Login struct {
	// Keytab is the file with the keys.
	Keytab string `yaml:"keytab"`
	// Principal chooses among the keytab's, and may hold _HOST. Empty takes the first.
	Principal string `yaml:"principal"`
	// KerberosConfig is the path of krb5.conf.
	KerberosConfig string `yaml:"kerberos_config"`
}

// Client reads the files, and does not yet ask the KDC. Its errors name the settings in section.
func (l Login) Client(section string) (*krb5.Client, error) {
	content, err := os.ReadFile(l.Keytab)
	if err != nil {
		return nil, fmt.Errorf("%s.keytab: %w", section, err)
	}
	keys := keytab.New()
	if keys.Unmarshal(content) != nil || len(keys.Entries) == 0 { // the error can quote the keys
		return nil, fmt.Errorf("%s.keytab: %s is no keytab: `klist -k` must be able to list it", section, l.Keytab)
	}
	name, realm, err := choosePrincipal(keys, l.Principal)
	if err != nil {
		return nil, fmt.Errorf("%s.principal %w", section, err)
	}
	realms, err := ReadConfig(l.KerberosConfig)
	if err != nil {
		return nil, fmt.Errorf("%s.kerberos_config: %w", section, err)
	}
	// Active Directory does not negotiate FAST.
	return krb5.NewWithKeytab(name, realm, keys, realms, krb5.DisablePAFXFAST(true)), nil
}

// Advice says what to do about a ticket that was not given. It goes by the text,
// since the library flattens its errors.
func Advice(err error, section string) string {
	for _, known := range [][2]string{
		{"C_PRINCIPAL_UNKNOWN", "the KDC does not know it: check " + section + ".keytab"},
		{"SKEW", "this clock and the KDC's disagree: run NTP"},
		{"Networking_Error", "the KDC cannot be reached: check the realm in " + section + ".kerberos_config"},
		{"defined KDCs", section + ".kerberos_config names no KDC for the realm, and files that it includes are not read"},
	} {
		if strings.Contains(err.Error(), known[0]) {
			return known[1]
		}
	}
	return section + ".keytab may be out of date: try it with `kinit -kt`"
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
	return "", "", fmt.Errorf("%q is not in the keytab: use one of %v", wanted, slices.Compact(held))
}

// Red Hat sets this to "fallback", which the library refuses though it does not use the setting.
var canonicalize = regexp.MustCompile(`(?m)^\s*dns_canonicalize_hostname\b.*$`)

// ReadConfig reads a krb5.conf.
func ReadConfig(path string) (*krb5config.Config, error) {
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
