package elastic

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"laggard/internal/secret"
)

// Config says where the search server is, and how much to keep there.
type Config struct {
	// Addresses are URLs of the server's nodes, which are used in turn.
	Addresses []string `yaml:"addresses"`
	// Username is for basic authentication.
	Username string `yaml:"username"`
	// Password goes with Username.
	Password secret.Text `yaml:"password"`
	// APIKey is an Elasticsearch key in its encoded form, used instead of Username.
	APIKey secret.Text `yaml:"api_key"`
	// CAFile holds the PEM certificates to trust instead of the system's.
	CAFile string `yaml:"ca_file"`

	// Retention is how long verdicts, attempts and samples are kept. Zero keeps
	// them for ever, as incidents always are.
	Retention time.Duration `yaml:"retention"`
	// Shards is the number of primary shards of each day's index.
	Shards int `yaml:"shards"`
	// SampleInterval is the time between two stored samples of a host.
	SampleInterval time.Duration `yaml:"sample_interval"`
}

// DefaultConfig has no addresses.
func DefaultConfig() Config {
	return Config{Retention: 30 * day, Shards: 1, SampleInterval: 10 * time.Second}
}

// Validate names the first setting that cannot work.
func (c Config) Validate() error {
	if _, err := c.urls(); err != nil {
		return err
	}
	switch {
	case c.APIKey != "" && c.Username != "":
		return errors.New("api_key and username are both set: keep one")
	case c.Username == "" && c.Password != "": // the other way round is a shipper, which is not given the password
		return errors.New("username and password go together: set both, or neither")
	case c.Retention != 0 && c.Retention < day:
		return fmt.Errorf("retention is %s: use at least 24h, since whole days are deleted, or 0s to keep everything", c.Retention)
	case c.Shards < 1 || c.Shards > 1024:
		return fmt.Errorf("shards is %d: use 1 to 1024", c.Shards)
	case c.SampleInterval < time.Second:
		return fmt.Errorf("sample_interval is %s: use at least 1s", c.SampleInterval)
	}
	return nil
}

func (c Config) urls() ([]*url.URL, error) {
	var urls []*url.URL
	for i, address := range c.Addresses {
		// Such an address may hold a secret, so it is not quoted.
		if strings.ContainsAny(address, "@?#") {
			return nil, fmt.Errorf("addresses: number %d has credentials or a query: remove them, and set username and password", i+1)
		}
		u, err := url.Parse(strings.TrimRight(address, "/"))
		if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
			return nil, fmt.Errorf("addresses: %q is not a URL such as https://search-1:9200", address)
		}
		urls = append(urls, u)
	}
	return urls, nil
}
