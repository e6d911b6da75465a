package httpx

import (
	"context"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A policy keeps a provider from pointing us into the network that we run in.
type policy struct {
	allowAll bool
	hosts    []string // configured by the user

	mu  sync.Mutex
	own map[string][]netip.Addr // what those hosts resolve to, looked up when first needed
}

// netip has no name for these, and none of them is reachable from the internet.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"), // carrier NAT, used inside clouds and VPNs
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// permitted is the whole rule: a public address, or one of the source's own.
func permitted(addr netip.Addr, own []netip.Addr) bool {
	addr = plain(addr)
	public := addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) })
	return public || slices.ContainsFunc(own, func(a netip.Addr) bool { return plain(a) == addr })
}

// plain unwraps the IPv6 spellings of an IPv4 address.
func plain(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	if nat64.Contains(addr) {
		return netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr
}

func (p *policy) trusts(host string) bool {
	return p.allowAll || slices.Contains(p.hosts, strings.ToLower(host))
}

// check judges an address that host resolved to.
func (p *policy) check(ctx context.Context, host string, addr netip.Addr) error {
	if p.trusts(host) || permitted(addr, nil) || permitted(addr, p.ownAddresses(ctx)) {
		return nil
	}
	return &Error{Cause: Blocked, Subject: plain(addr).String()}
}

func (p *policy) ownAddresses(ctx context.Context) []netip.Addr {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all []netip.Addr
	for _, host := range p.hosts {
		if p.own[host] == nil {
			p.own[host], _ = net.DefaultResolver.LookupNetIP(ctx, "ip", host) // without an answer it vouches for nothing
		}
		all = append(all, p.own[host]...)
	}
	return all
}

// A proxy may read 2130706433 or 0x7f.1 as an address, and *.localhost as itself.
var addressInDisguise = regexp.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*|localhost)\.?$`)

// checkName judges a host that a proxy will dial for us. A name that only the
// proxy can resolve passes: many networks with a proxy have no outside DNS.
func (p *policy) checkName(ctx context.Context, host string) error {
	if p.trusts(host) {
		return nil
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return p.check(ctx, host, addr)
	}
	if addressInDisguise.MatchString(host) {
		return &Error{Cause: Blocked, Subject: host}
	}
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, addr := range addrs {
		if err := p.check(ctx, host, addr); err != nil {
			return err
		}
	}
	return nil
}
