//go:build !linux

package doctor

import "context"

func synchronized(context.Context) []Finding { return nil }
