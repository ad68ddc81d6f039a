package cli

import "laggard/shippers/replay"

// speedFlag is the pace of both demo and replay.
type speedFlag struct {
	Speed float64 `default:"10" help:"How many times faster than life to play; 0 is as fast as Kafka takes it."`
}

func (f speedFlag) pace() replay.Config {
	pace := replay.DefaultConfig()
	pace.Speed = f.Speed
	return pace
}
