package bus

import "time"

func (b *Bus) WatchEvery(d time.Duration) { b.watchEvery = d }
