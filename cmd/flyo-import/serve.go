package main

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/host"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/server"
	"github.com/flyo-import/flyo-import/internal/store"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "import on schedule, work the jobs, and serve the stored rows as a feed for Flyo",
		Description: `Each feed is at /feeds/NAME, and the status of all at /. SIGTERM stops it cleanly.

Examples:
   flyo-import serve
   flyo-import serve -c events.yaml -c news.yaml --prune --public-url https://feeds.example.com`,
		Flags: slices.Concat([]cli.Flag{
			configsFlag(),
			valueFlag("listen", "127.0.0.1:8080", "`HOST:PORT` to listen on"),
			valueFlag("public-url", "", "`URL` at which clients reach this server, for the links that it gives them"),
			&cli.StringFlag{Name: "token", EnvVars: []string{"FLYO_TOKEN"}, Usage: "`TOKEN` that opens every feed", DefaultText: "none"},
			&cli.StringFlag{Name: "admin-token", EnvVars: []string{"FLYO_ADMIN_TOKEN"}, Usage: "`TOKEN` that opens the status page, /status and /metrics", DefaultText: "none"},
			valueFlag("max-connections", strconv.Itoa(store.DefaultConnections), "open at most `N` connections to PostgreSQL"),
			choice("log-format", "`FORMAT` of the log on stderr", "text", "json"),
		}, applyFlags(), checkFlags(), requestFlags()),
		Action: runServe,
	}
}

func runServe(c *cli.Context) error {
	if err := checkAddresses(c); err != nil {
		return usage(err)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(150) // a server's heap is small between requests, and each batch would start several collections
	}
	log := newLogger(c)
	web := &server.Server{
		Feeds: map[string]*server.Feed{}, PublicURL: c.String("public-url"), Log: log,
		Token: c.String("token"), AdminToken: strings.TrimSpace(c.String("admin-token")),
	}
	h := host.New(log, web)
	defer h.Close()
	var err error
	if h.MaxConnections, err = strconv.Atoi(c.String("max-connections")); err != nil || h.MaxConnections < store.MinConnections {
		return usage(fmt.Errorf("--max-connections takes a whole number from %d, not %q", store.MinConnections, c.String("max-connections")))
	}
	names, err := addFeeds(c, h)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.String("listen"))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	if err := h.Open(c.Context); err != nil {
		return err
	}

	log.Info("listening", "url", "http://"+listener.Addr().String(), "feeds", names)
	all, ctx := errgroup.WithContext(c.Context)
	all.Go(func() error { return web.Serve(ctx, listener) })
	for _, service := range h.Services() {
		all.Go(func() error { service(ctx); return nil })
	}
	if err := all.Wait(); c.Err() == nil {
		return err
	}
	log.Info("stopped")
	return nil
}

func addFeeds(c *cli.Context, h *host.Host) (names []string, err error) {
	paths := map[string]string{}
	err = eachFeed(c, func(f *feed.Feed) error {
		if f.Config().Path == "" {
			return fmt.Errorf("cannot read the config: there is no %s; name one with -c", config.DefaultFile)
		}
		if first, isTaken := paths[f.Name()]; isTaken {
			return fmt.Errorf("%s and %s both name their feed %q", first, f.Config().Path, f.Name())
		}
		paths[f.Name()] = f.Config().Path
		names = append(names, f.Name())
		_, err := h.Add(f, true)
		return errors.Join(err, checkTokens(c, f))
	})
	return names, err
}

func checkTokens(c *cli.Context, f *feed.Feed) error {
	tokens, _ := f.Config().Tokens.Get() // the host reports a variable that is not set
	admin := strings.TrimSpace(c.String("admin-token"))
	isOpen := c.String("token") == "" && len(tokens) == 0
	switch {
	case admin != "" && (admin == c.String("token") || slices.Contains(tokens, admin)):
		return errors.New("the admin token also opens a feed, and a feed's token is given away; choose another one")
	case isOpen && !listensLocally(c):
		return fmt.Errorf("anyone could read the feed on %s; set FLYO_TOKEN or --token, give it tokens in its config, or listen on 127.0.0.1", c.String("listen"))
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
	if public := c.String("public-url"); public != "" {
		if u, err := httpx.Parse(public); err != nil || u.RawQuery != "" || u.User != nil {
			return errors.New("--public-url takes a URL without a query or a password, such as https://feeds.example.com")
		}
	}
	return nil
}
