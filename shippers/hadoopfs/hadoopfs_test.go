package hadoopfs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALocationIsReadAsHadoopReadsIt(t *testing.T) {
	for text, want := range map[string]Location{
		"/var/log/spark/":         {Path: "/var/log/spark"},
		"file:/logs":              {Path: "/logs"},
		"file:///logs":            {Path: "/logs"},
		"hdfs:/logs":              {HDFS: true, Path: "/logs"},
		"hdfs:///spark 3/100%/":   {HDFS: true, Path: "/spark 3/100%"},
		"HDFS://nn:9000//logs":    {true, "nn:9000", "/logs"},
		"hdfs://prod_east":        {true, "prod_east", "/"},
		"logs/2026-03-01T09:30/a": {Path: "logs/2026-03-01T09:30/a"},
	} {
		got, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
}

func TestAnAuthorityNamesItsNameNodes(t *testing.T) {
	cfg := Config{ConfDir: t.TempDir(), User: "laggard"}
	_, err := cfg.options("")
	require.ErrorContains(t, err, "has neither core-site.xml nor hdfs-site.xml")
	require.NoError(t, os.WriteFile(filepath.Join(cfg.ConfDir, "hdfs-site.xml"), []byte("\ufeff<?xml version=\"1.0\"?>\r\n"+`<configuration>
		<property><name>fs.defaultFS</name><value>hdfs://east</value></property>
		<property><name>dfs.nameservices</name><value>east, west</value></property>
		<property><name>dfs.namenode.rpc-address.east</name><value>e:1</value></property>
		<property><name>dfs.ha.namenodes.west</name><value>a,b</value></property>
		<property><name>dfs.namenode.rpc-address.west.a</name><value>a:1</value></property>
		<property><name>dfs.namenode.rpc-address.west.b</name><value>b</value></property>
	</configuration>`), 0o600))
	for authority, want := range map[string][]string{"": {"e:1"}, "west": {"a:1", "b:8020"}, "nn": {"nn:8020"}, "nn:9000": {"nn:9000"}} {
		options, err := cfg.options(authority)
		require.NoError(t, err)
		assert.Equal(t, want, options.Addresses)
	}
	cfg.Keytab = "laggard.keytab"
	_, err = cfg.options("")
	assert.ErrorContains(t, err, "no core-site.xml asks for Kerberos")
}
