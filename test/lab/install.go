package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	hadoopVersion = "3.4.2"
	sparkVersion  = "4.3.0"
)

// cache is the folder that outlives the lab.
type cache string

func (c cache) hadoop() string { return filepath.Join(string(c), "hadoop-"+hadoopVersion) }
func (c cache) spark() string  { return filepath.Join(string(c), "pyspark-"+sparkVersion) }

// logs holds every server's and container's output until the lab next starts.
func (c cache) logs(part ...string) string {
	return filepath.Join(string(c), "logs", filepath.Join(part...))
}

// work is a memory file system that exists only inside the sandbox.
func (c cache) work(part ...string) string {
	return filepath.Join(string(c), "work", filepath.Join(part...))
}

// checkMachine names everything that the lab needs and cannot fetch itself.
func checkMachine(opts options) error {
	var missing []error
	if os.Geteuid() != 0 {
		missing = append(missing, errors.New("namespaces, cgroups and loop disks need root: use sudo"))
	}
	if _, err := exec.LookPath(opts.laggard); err != nil {
		missing = append(missing, fmt.Errorf("%w: run make build, or name the binary with -laggard", err))
	}
	if strings.ContainsAny(string(opts.cache), " \t\n:,'\"$&<*?[\\") {
		missing = append(missing, fmt.Errorf("YARN's launch scripts would misread the path %q: name a plainer one with -cache", opts.cache))
	}
	for _, need := range []struct{ program, debian string }{
		{"java", "openjdk-17-jdk-headless"}, {"mvn", "maven"}, {"stress-ng", "stress-ng"},
		{"ip", "iproute2"}, {"mkfs.ext4", "e2fsprogs"}, {"unshare", "util-linux"}, {"setpriv", "util-linux"},
		{"nsenter", "util-linux"}, {"tc", "iproute2"}, {"javac", "openjdk-17-jdk-headless"},
	} {
		if _, err := exec.LookPath(need.program); err != nil {
			missing = append(missing, fmt.Errorf("%s is not on PATH: apt-get install %s", need.program, need.debian))
		}
	}
	return errors.Join(missing...)
}

// install fetches what the cache lacks.
func (c cache) install(ctx context.Context, withSpark bool) error {
	var hadoop []string
	for part := range strings.FieldsSeq(`common hdfs hdfs-client yarn-server-resourcemanager yarn-server-nodemanager
		yarn-server-timelineservice mapreduce-client-app mapreduce-client-jobclient mapreduce-client-shuffle mapreduce-examples`) {
		hadoop = append(hadoop, dependency("org.apache.hadoop", "hadoop-"+part, hadoopVersion))
	}
	err := once(c.hadoop(), func(dir string) error {
		if err := maven(ctx, dir, hadoop...); err != nil {
			return err
		}
		return writePathJar(dir)
	})
	if err != nil {
		return err
	}
	if err := execute(ctx, serversScript, "install", "kafka"); err != nil || !withSpark {
		return err
	}
	return once(c.spark(), func(dir string) error {
		return execute(ctx, "python3", "-m", "pip", "install", "-q", "--no-deps", "--target", dir, "pyspark=="+sparkVersion)
	})
}

// once fills dir unless it exists. An interrupted attempt leaves no dir.
func once(dir string, fill func(dir string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	slog.Info("installing", "into", dir)
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o755)); err != nil {
		return err
	}
	if err := fill(partial); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func dependency(group, artifact, version string) string {
	return fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>", group, artifact, version)
}

// maven copies the dependencies, and theirs, into dir/lib.
func maven(ctx context.Context, dir string, dependencies ...string) error {
	pom := filepath.Join(dir, "pom.xml")
	err := writeFile(pom, "<project><modelVersion>4.0.0</modelVersion><groupId>laggard</groupId><artifactId>lab</artifactId>"+
		"<version>1</version><dependencies>"+strings.Join(dependencies, "\n")+"</dependencies></project>\n")
	if err != nil {
		return err
	}
	return execute(ctx, "mvn", "-B", "-q", "-f", pom, "dependency:copy-dependencies", "-DoutputDirectory=lib", "-DincludeScope=runtime")
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
