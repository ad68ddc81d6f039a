package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// classArchive holds Hadoop's classes ready to map. Loading them is most of a
// small task's work, so the archive halves the time of a run.
const classArchive = "hadoop.jsa"

func findJavaHome() (string, error) {
	java, err := exec.LookPath("java")
	if err != nil {
		return "", err
	}
	java, err = filepath.EvalSymlinks(java)
	return filepath.Dir(filepath.Dir(java)), err
}

func (l lab) hasClassArchive() bool {
	_, err := os.Stat(filepath.Join(l.cache.hadoop(), classArchive))
	return err == nil
}

// cheapJVM are the flags of a JVM that has a fraction of a core.
func cheapJVM() []string {
	return []string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:ActiveProcessorCount=2", "-XX:-UsePerfData"}
}

// jvmFlags use the class archive, or list the classes that it should hold.
func (l lab) jvmFlags() []string {
	if l.hasClassArchive() {
		// Relocated, the archive would be copied into each JVM and not shared through the page cache.
		return append(cheapJVM(), "-XX:SharedArchiveFile="+l.home(classArchive), "-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0")
	}
	return append(cheapJVM(), "-XX:DumpLoadedClassList="+l.cache.work("%p.classes"))
}

// hadoop is the command that runs a class below org.apache.hadoop.
func (l lab) hadoop(class string, args ...string) []string {
	return slices.Concat([]string{"java", "-Xmx256m", "--add-opens=java.base/java.lang=ALL-UNNAMED"}, l.jvmFlags(),
		[]string{"-cp", l.home("hadoop.jar") + ":conf", "org.apache.hadoop." + class}, args)
}

// writePathJar writes hadoop.jar, which only names the jars in lib. A wildcard
// would list them in an order that differs from disk to disk.
func writePathJar(dir string) error {
	jars, err := os.ReadDir(filepath.Join(dir, "lib"))
	if err != nil {
		return err
	}
	manifest := []byte("Manifest-Version: 1.0\nClass-Path: \n")
	for _, jar := range jars {
		manifest = fmt.Appendf(manifest, "  lib/%s\n", jar.Name())
	}
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	file, err := archive.Create("META-INF/MANIFEST.MF")
	if err != nil {
		return err
	}
	_, err = file.Write(manifest)
	return errors.Join(err, archive.Close(), writeFile(filepath.Join(dir, "hadoop.jar"), buf.String()))
}

// buildClassArchive runs a tiny job, and archives every class that its client,
// ApplicationMaster and tasks loaded.
func (l lab) buildClassArchive(ctx context.Context) error {
	slog.Info("archiving Hadoop's classes, once")
	err := l.do(ctx, "warm-up", l.hadoop("examples.WordCount", "-Dmapreduce.job.reduces=1", fmt.Sprintf("/text-%d/0", fullInput), "/warm-up")...)
	if err != nil {
		return err
	}
	lists, err := filepath.Glob(l.cache.work("*.classes"))
	if err != nil {
		return err
	}
	var classes strings.Builder
	seen := map[string]bool{}
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(text)) {
			// A JVM that still runs may be in the middle of a line.
			if !seen[line] && strings.HasSuffix(line, "\n") {
				seen[line] = true
				classes.WriteString(line)
			}
		}
	}
	if err := writeFile(l.cache.work("classes"), classes.String()); err != nil {
		return err
	}
	err = l.do(ctx, "class-archive", "java", "-Xshare:dump", "-XX:+UseSerialGC", "-XX:SharedClassListFile="+l.cache.work("classes"),
		"-XX:SharedArchiveFile="+classArchive, "-cp", l.home("hadoop.jar"))
	if err != nil {
		return fmt.Errorf("archiving classes: %w", err)
	}
	built := l.cache.work(master, classArchive)
	errs := []error{execute(ctx, "cp", built, l.cache.hadoop()), l.configure(master)}
	for _, host := range workers() {
		// Direct, or the pages would stay cached at the lab's expense and not the worker's.
		errs = append(errs, execute(ctx, "dd", "if="+built, "of="+l.cache.work(host, classArchive), "bs=4M", "oflag=direct"))
	}
	return errors.Join(errs...)
}
