// Package hadoopfs reads the places that Hadoop's settings name: local paths and
// hdfs:// URLs. A file that is still being written is read as far as it was flushed.
package hadoopfs

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"laggard/internal/kerberos"
)

// Config says how to reach HDFS.
type Config struct {
	// ConfDir holds core-site.xml and hdfs-site.xml. Empty takes HADOOP_CONF_DIR, or Hadoop's usual places.
	ConfDir string `yaml:"conf_dir"`
	// User is who reads where there is no Kerberos. Empty takes HADOOP_USER_NAME, or the process's own.
	User           string `yaml:"user"`
	kerberos.Login `yaml:",inline"`
}

// DefaultConfig takes everything from the machine's own Hadoop client.
func DefaultConfig() Config { return Config{Login: kerberos.Login{KerberosConfig: "/etc/krb5.conf"}} }

// FS is a file system. It is safe for concurrent use, and its errors are of type [fs.PathError].
type FS interface {
	Stat(path string) (fs.FileInfo, error)
	// List calls visit for each of a folder's entries, in no order, and holds few of them at a time.
	List(path string, visit func(fs.FileInfo)) error
	// Open returns a file, and how much of it can be read now.
	Open(path string) (_ io.ReadSeekCloser, size int64, _ error)
}

// listPage is how many entries a NameNode gives at a time, by default.
const listPage = 1000

// Location is a path on a file system.
type Location struct {
	HDFS bool
	// Authority is a name service or a NameNode. Empty means that of fs.defaultFS.
	Authority string
	Path      string
}

// Hadoop does not escape its paths, so they are not read as URLs.
var withScheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+):(?://([^/]*)|/)`)

// IsURL reports whether s names its file system.
func IsURL(s string) bool { return withScheme.MatchString(s) }

// Parse reads a local path, or a URL that begins with file: or hdfs:.
func Parse(s string) (Location, error) {
	m := withScheme.FindStringSubmatch(s)
	if m == nil {
		return Location{Path: path.Clean(s)}, nil
	}
	l := Location{Authority: m[2], Path: path.Clean("/" + s[len(m[0]):])}
	switch scheme := strings.ToLower(m[1]); {
	case scheme == "hdfs":
		l.HDFS = true
	case scheme != "file":
		return l, fmt.Errorf("%s: is not read: give a local path or an hdfs:// URL", scheme)
	case l.Authority != "":
		return l, fmt.Errorf("file://%s names a host: write file:/// before a local path", l.Authority)
	}
	return l, nil
}

func (l Location) String() string {
	if l.HDFS {
		return "hdfs://" + l.Authority + l.Path
	}
	return l.Path
}

// FS returns the location's file system. It connects when first used, and lasts as long as ctx.
func (l Location) FS(ctx context.Context, cfg Config) FS {
	if !l.HDFS {
		return local{}
	}
	return newRemote(ctx, cfg, l.Authority)
}
