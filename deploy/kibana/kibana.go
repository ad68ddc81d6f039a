package kibana

type Config struct{}

func DefaultConfig() Config { return Config{} }

func (c Config) Validate() error { return nil }
