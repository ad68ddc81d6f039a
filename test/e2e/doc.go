// Package e2e holds only tests. They run the real binary, as processes, against
// real Kafka and search servers: see `make test-real` and `make chaos`.
package e2e
