package kibana

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"laggard/internal/secret"
)

// Config says where `laggard setup` puts the dashboards.
type Config struct {
	// URL is Kibana's address, with its base path if it has one. Empty leaves Kibana out.
	URL string `yaml:"url"`
	// Space is the identifier of a Kibana space. Empty takes the default one.
	Space string `yaml:"space"`
	// Username is for basic authentication.
	Username string `yaml:"username"`
	// Password goes with Username.
	Password secret.Text `yaml:"password"`
	// APIKey is an Elasticsearch key in its encoded form, used instead of Username.
	APIKey secret.Text `yaml:"api_key"`
	// CAFile holds the PEM certificates to trust instead of the system's.
	CAFile string `yaml:"ca_file"`
}

// DefaultConfig has no address.
func DefaultConfig() Config { return Config{} }

var spaceID = regexp.MustCompile(`^[a-z0-9_-]*$`)

// Validate names the first setting that cannot work.
func (c Config) Validate() error {
	u, err := url.Parse(c.URL)
	switch {
	case strings.ContainsAny(c.URL, "@?#"): // it may hold a secret, so it is not quoted
		return errors.New("url has credentials, a query or a fragment: give only Kibana's address, and set username and password")
	case c.URL != "" && (err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https")):
		return fmt.Errorf("url: %q is not a URL such as https://kibana:5601", c.URL)
	case !spaceID.MatchString(c.Space):
		return fmt.Errorf("space %q: give the identifier that follows /s/ in Kibana's addresses", c.Space)
	case c.APIKey != "" && c.Username != "":
		return errors.New("api_key and username are both set: keep one")
	case c.Password != "" && c.Username == "":
		return errors.New("password is set without username")
	}
	return nil
}

func (c Config) base() string {
	base := strings.TrimRight(c.URL, "/")
	if c.Space != "" {
		base += "/s/" + c.Space
	}
	return base
}
