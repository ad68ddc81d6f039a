// Package deployed holds the tests of what Laggard puts into other products: the
// compose file, the systemd units and the Kibana objects must all fit the program.
package deployed
