package main

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/flyo-import/flyo-import/internal/host"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/server"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "import on schedule, work the jobs, and serve the stored rows as a feed for Flyo",
		Description: `Each feed is at /feeds/NAME. SIGTERM stops it cleanly.

Examples:
   flyo-import serve
   flyo-import serve -c events.yaml -c news.yaml --prune --public-url https://feeds.example.com`,
		Flags: slices.Concat([]cli.Flag{
			repeatable("config", "serve the feed of this `FILE` (default: "+config.DefaultFile+")", "c"),
			valueFlag("listen", "127.0.0.1:8080", "`HOST:PORT` to listen on"),
			valueFlag("public-url", "", "`URL` at which clients reach this server, for the links that it gives them"),
			&cli.StringFlag{Name: "token", EnvVars: []string{"FLYO_TOKEN"}, Usage: "`TOKEN` that guards the feeds", DefaultText: "none"},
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
	web := &server.Server{Feeds: map[string]*server.Feed{}, Token: c.String("token"), PublicURL: c.String("public-url"), Log: log}
	h := host.New(log, web)
	defer h.Close()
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
	paths := c.StringSlice("config")
	if len(paths) == 0 {
		paths = []string{config.DefaultFile}
	} else if len(paths) > 1 && c.IsSet("header") {
		return nil, usage(errors.New("-H would go to the source of every feed; put it under source.headers in its config"))
	}
	for _, path := range paths {
		f, err := loadFeed(c, path)
		if err != nil {
			return nil, err
		}
		if i := slices.Index(names, f.Name()); i >= 0 {
			return nil, usage(fmt.Errorf("%s and %s both name their feed %q", paths[i], path, f.Name()))
		}
		if _, err := h.Add(f, true); err != nil {
			return nil, usage(err)
		}
		names = append(names, f.Name())
	}
	return names, nil
}

func checkAddresses(c *cli.Context) error {
	name, _, err := net.SplitHostPort(c.String("listen"))
	if err != nil {
		return fmt.Errorf("--listen takes HOST:PORT, as in 127.0.0.1:8080, not %q", c.String("listen"))
	}
	addr, _ := netip.ParseAddr(name)
	if isLocal := addr.IsLoopback() || name == "localhost"; !isLocal && c.String("token") == "" {
		return fmt.Errorf("anyone could read the feeds on %s; set FLYO_TOKEN or --token, or listen on 127.0.0.1", c.String("listen"))
	}
	if public := c.String("public-url"); public != "" {
		if u, err := httpx.Parse(public); err != nil || u.RawQuery != "" || u.User != nil {
			return errors.New("--public-url takes a URL without a query or a password, such as https://feeds.example.com")
		}
	}
	return nil
}
