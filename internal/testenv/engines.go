package testenv

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hivedriver/hive/internal/connect"
	"github.com/hivedriver/hive/options"
)

// Hive runs statements in Apache Hive, in the database of a name that [Cluster] gave, and returns the rows that they print,
// with tabs between the columns. Each call starts a JVM, so give it many statements. It skips the test
// under -short, and on a cluster that scripts/cluster did not start.
func Hive(t testing.TB, dsn, statements string) []string {
	t.Helper()
	return runEngine(t, "hive", dsn, statements)
}

// Spark is like [Hive], in Apache Spark.
func Spark(t testing.TB, dsn, statements string) []string {
	t.Helper()
	return runEngine(t, "spark", dsn, statements)
}

// Metastore returns the host:port of the first metastore in a name that [Cluster] gave.
func Metastore(t testing.TB, dsn string) string {
	t.Helper()
	target, err := connect.ParseDSN(dsn)
	Must(t, err)
	first, _, _ := strings.Cut(target.Options[options.MetastoreURIs.Key], ",")
	return strings.TrimPrefix(first, "thrift://")
}

const exitNoCluster = 3

func runEngine(t testing.TB, engine, dsn, statements string) []string {
	t.Helper()
	if testing.Short() {
		t.Skip("starting " + engine + " takes too long for -short")
	}
	target, err := connect.ParseDSN(dsn)
	Must(t, err)
	_, portText, _ := net.SplitHostPort(Metastore(t, dsn))
	port, err := strconv.Atoi(portText)
	Must(t, err)
	dir := t.TempDir()
	script := filepath.Join(dir, "statements.sql")
	Must(t, os.WriteFile(script, []byte("USE `"+target.Options[options.Database.Key]+"`;\n"+statements+"\n"), 0o600))

	command := exec.CommandContext(t.Context(), clusterScript(t), engine, "-f", script)
	var diagnostics bytes.Buffer
	command.Dir, command.Stderr = dir, &diagnostics
	command.Env = append(os.Environ(), "CLUSTER_PORT="+strconv.Itoa(port-1))
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitNoCluster && bytes.HasPrefix(diagnostics.Bytes(), []byte("cluster:")) {
		t.Skip(diagnostics.String())
	} else if err != nil {
		t.Fatalf("%s: %v\n%s", engine, err, &diagnostics)
	}
	var rows []string
	for line := range strings.Lines(string(output)) {
		rows = append(rows, strings.TrimSuffix(line, "\n"))
	}
	return rows
}

func clusterScript(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	Must(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		script := filepath.Join(dir, "scripts", "cluster")
		if _, err := os.Stat(script); err == nil {
			return script
		}
	}
	t.Fatal("scripts/cluster is in no folder above this one")
	return ""
}
