package trust

import (
	"fmt"
	"net/url"
	"strings"
)

// CheckAddress refuses a setting that is not a server's plain URL, so that it is safe to log.
func CheckAddress(setting, address, example string) error {
	// Such an address may hold a secret, so it is not quoted.
	if strings.ContainsAny(address, "@?#") {
		return fmt.Errorf("%s: a URL has credentials, a query or a fragment: remove them", setting)
	}
	if !IsHTTP(address) {
		return fmt.Errorf("%s: %q is not a URL such as %s", setting, address, example)
	}
	return nil
}

// IsHTTP reports whether address is an http or https URL with a host.
func IsHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}
