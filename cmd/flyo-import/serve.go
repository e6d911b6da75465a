package main

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/internal/server"
	"github.com/flyo-import/flyo-import/internal/store"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "import on a schedule, run the jobs, and serve the stored rows as a feed for Flyo",
		Description: `Each feed is served at /feeds/NAME. The status page for all feeds is at /.
The configs are reloaded when they change, and on SIGHUP. SIGTERM stops the server cleanly.

Examples:
   flyo-import serve
   flyo-import serve -c events.yaml -c news.yaml --prune --public-url https://feeds.example.com`,
		Flags: slices.Concat([]cli.Flag{
			configsFlag(),
			valueFlag("listen", "127.0.0.1:8080", "`HOST:PORT` to listen on"),
			publicURLFlag(), tokenFlag(),
			&cli.StringFlag{
				Name: "admin-token", EnvVars: []string{"FLYO_ADMIN_TOKEN"}, DefaultText: "none",
				Usage: "`TOKEN` that opens the status page, /status and /metrics",
			},
			valueFlag("max-connections", strconv.Itoa(store.DefaultConnections), "open at most `N` connections to PostgreSQL"),
			switchFlag("check", "check the configs, their variables and the stores, then exit"),
			choice("log-format", "`FORMAT` of the log on stderr", "text", "json"),
		}, applyFlags(), checkFlags(), requestFlags()),
		Action: runServe,
	}
}

func publicURLFlag() cli.Flag {
	return valueFlag("public-url", "", "`URL` at which clients reach serve; links are built from it")
}

func tokenFlag() cli.Flag {
	return &cli.StringFlag{Name: "token", EnvVars: []string{"FLYO_TOKEN"}, Usage: "`TOKEN` that opens every served feed", DefaultText: "none"}
}

func runServe(c *cli.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	if err := checkAddresses(c); err != nil {
		return usage(err)
	}
	l := &loader{c: c, log: newLogger(c)}
	connections, err := strconv.Atoi(c.String("max-connections"))
	if err != nil || connections < store.MinConnections {
		return usage(fmt.Errorf("--max-connections takes a whole number from %d, not %q", store.MinConnections, c.String("max-connections")))
	}
	l.stores.MaxConnections = connections
	h, names, err := l.load()
	if err != nil {
		return err
	}
	if c.Bool("check") {
		if err := h.CheckStores(c.Context); err != nil {
			return err
		}
		return say(c, "Ready to serve %s.\n", report.Printable(strings.Join(names, ", ")))
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(150) // a server's heap is small between requests, and each batch would start several collections
	}
	listener, err := net.Listen("tcp", c.String("listen"))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	all, ctx := errgroup.WithContext(c.Context)
	if err := l.start(ctx, h); err != nil {
		return err
	}
	l.log.Info("listening", "url", "http://"+listener.Addr().String(), "feeds", names)
	all.Go(func() error { return server.Listen(ctx, listener, &l.relay, l.log) })
	all.Go(func() error { l.watch(ctx, hangups); return nil })
	err = all.Wait()
	l.relay.Close()
	if c.Err() == nil {
		return err
	}
	l.log.Info("stopped")
	return nil
}

func checkTokens(c *cli.Context, f *feed.Feed) error {
	tokens, _ := f.Config().Tokens.Get() // the host reports a variable that is not set
	admin := strings.TrimSpace(c.String("admin-token"))
	isOpen := c.String("token") == "" && len(tokens) == 0
	switch {
	case admin != "" && (admin == c.String("token") || slices.Contains(tokens, admin)):
		return errors.New("the admin token also opens a feed, and a feed's token is given away; choose another one")
	case isOpen && !listensLocally(c):
		return fmt.Errorf("anyone could read the feed on %s; set FLYO_TOKEN or --token, give it tokens in its config, or listen on 127.0.0.1",
			c.String("listen"))
	case isOpen && c.String("public-url") != "":
		newLogger(c).Warn("anyone who knows the public URL can read this feed; give it tokens in its config, or set --token", "feed", f.Name())
	}
	return nil
}

func listensLocally(c *cli.Context) bool {
	name, _, _ := net.SplitHostPort(c.String("listen"))
	addr, _ := netip.ParseAddr(name)
	return addr.IsLoopback() || name == "localhost"
}

func checkAddresses(c *cli.Context) error {
	if _, _, err := net.SplitHostPort(c.String("listen")); err != nil {
		return fmt.Errorf("--listen takes HOST:PORT, as in 127.0.0.1:8080, not %q", c.String("listen"))
	}
	return checkPublicURL(c)
}

func checkPublicURL(c *cli.Context) error {
	if public := c.String("public-url"); public != "" {
		if u, err := httpx.Parse(public); err != nil || u.RawQuery != "" || u.User != nil {
			return errors.New("--public-url takes a URL without a query or a password, such as https://feeds.example.com")
		}
	}
	return nil
}
