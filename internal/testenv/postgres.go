package testenv

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// One server is shared by the tests of a package, and each test gets a database in it.
var server struct {
	once              sync.Once
	bin, folder, host string
	err               error
	databases         atomic.Int64
}

// RunTests runs a package's tests, and stops the PostgreSQL server if one of them started it.
func RunTests(m *testing.M) int {
	defer func() {
		if server.folder != "" {
			_ = postgresCommand("pg_ctl", "stop", "-D", filepath.Join(server.folder, "data"), "-m", "immediate")
			_ = os.RemoveAll(server.folder)
		}
	}()
	raiseParallelism()
	return m.Run()
}

// Postgres returns the URL of a new, empty database. The package's TestMain must call [RunTests].
func Postgres(t testing.TB) string {
	t.Helper()
	server.once.Do(func() { server.err = startPostgres() })
	if server.bin == "" {
		Lacking(t, "PostgreSQL's server programs (initdb and pg_ctl)")
	}
	require.NoError(t, server.err)
	name := fmt.Sprint("test", server.databases.Add(1))
	SQL(t, "postgres://flyo@"+server.host+"/postgres?sslmode=disable", "CREATE DATABASE "+name)
	return "postgres://flyo@" + server.host + "/" + name + "?sslmode=disable"
}

// TakeDown ends all sessions of a database from [Postgres], and refuses new ones until restore is called.
func TakeDown(t testing.TB, url string) (restore func()) {
	t.Helper()
	name, _, _ := strings.Cut(url[strings.LastIndexByte(url, '/')+1:], "?")
	admin := strings.Replace(url, "/"+name+"?", "/postgres?", 1)
	SQL(t, admin, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
	SQL(t, admin, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '"+name+"'")
	return func() { SQL(t, admin, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true") }
}

// SQL runs statements in a PostgreSQL database.
func SQL(t testing.TB, url, statements string) {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(context.Background()) }()
	_, err = conn.Exec(context.Background(), statements)
	require.NoError(t, err)
}

func startPostgres() (err error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps them off the PATH
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return nil
	}
	server.bin = filepath.Dir(found[len(found)-1])
	if server.folder, err = os.MkdirTemp("", "flyo-import-pg-"); err != nil {
		return err
	}
	if err := os.Chmod(server.folder, 0o777); err != nil { // for the user that it runs as
		return err
	}
	data := filepath.Join(server.folder, "data")
	if err := postgresCommand("initdb", "-D", data, "-U", "flyo", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"); err != nil {
		return err
	}
	if server.host, err = freeAddress(); err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(server.host)
	// A killed client loses nothing without fsync. Benchmarks pay for it.
	durability := "-c fsync=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0"
	if benchmarking() {
		durability = "-c fsync=on"
	}
	options := "-p " + port + " -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300 " + durability
	return postgresCommand("pg_ctl", "start", "-w", "-D", data, "-l", filepath.Join(server.folder, "log"), "-o", options)
}

func benchmarking() bool { return flag.Lookup("test.bench").Value.String() != "" }

func postgresCommand(name string, args ...string) error {
	args = append([]string{filepath.Join(server.bin, name)}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"runuser", "-u", "nobody", "--"}, args...)
	}
	command := exec.Command(args[0], args[1:]...)
	command.Dir = server.folder
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
