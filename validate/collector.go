package validate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/jsonx"
)

// Settings say how problems are weighed and shown.
type Settings struct {
	Severities map[string]Severity // by rule code; a rule not named keeps its default
	Lang       Lang
	Examples   int       // kept for each finding; negative keeps all
	Baseline   *Baseline // findings that are known and do not fail the run
	Record     *Baseline // gets every finding that a baseline may hold
}

// A Collector groups problems into findings. It is for one goroutine.
type Collector struct {
	settings Settings
	redact   func(string) string
	groups   map[*Rule][]*group
	checked  map[Clause]bool
	failed   map[Clause]bool
}

type group struct {
	Finding
	known       []Example
	knownIDs    map[string]bool
	allowance   int  // how many more without an id the baseline holds
	headlineNew bool // Message and Hint speak of a breach that is not known
	failed      Clause
}

// NewCollector checks the settings. redact is applied to all provider text that is kept.
func NewCollector(settings Settings, redact func(string) string) (*Collector, error) {
	for code, severity := range settings.Severities {
		rule, err := Lookup(code)
		if err != nil {
			return nil, err
		}
		if err := rule.Allows(severity); err != nil {
			return nil, err
		}
	}
	return &Collector{
		settings: settings, redact: redact,
		groups: map[*Rule][]*group{}, checked: map[Clause]bool{}, failed: map[Clause]bool{},
	}, nil
}

// Severity returns the rule's severity under the settings.
func (c *Collector) Severity(rule *Rule) Severity {
	return cmp.Or(c.settings.Severities[rule.Code], rule.Severity)
}

// Add counts a problem and reports whether it is an error.
func (c *Collector) Add(p *Problem, at *Place) bool {
	g := c.group(p.Rule, at)
	// Lowering a rule lets the row in here, and changes nothing about the contract.
	if clause := cmp.Or(p.Rule.Clause, at.Clause); clause != g.failed && (g.Severity == Error || p.Rule.Severity == Error) {
		g.failed = clause
		c.failed[clause] = c.failed[clause] || g.Severity != Off
	}
	if g.Severity == Off {
		return false
	}
	n := max(at.Rows, 1)
	known := c.known(g, at, n)
	if g.Count == 0 || !known && !g.headlineNew {
		c.headline(g, p, at)
		g.headlineNew = !known
	}
	g.Count += n
	examples := &g.Examples
	if known {
		g.Known += n
		examples = &g.known
	}
	if c.settings.Examples < 0 || len(*examples) < c.settings.Examples {
		*examples = append(*examples, c.example(p, at, known))
	}
	return g.Severity == Error
}

// Word returns a problem as a finding by itself, and counts nothing.
func (c *Collector) Word(p *Problem, at *Place) Finding {
	g := &group{Finding: c.group(p.Rule, at).Finding}
	c.headline(g, p, at)
	g.Count, g.Known, g.Examples = 1, 0, []Example{c.example(p, at, false)}
	return g.Finding
}

func (c *Collector) group(rule *Rule, at *Place) *group {
	for _, g := range c.groups[rule] {
		if g.Field == at.Field {
			return g
		}
	}
	g := &group{Finding: Finding{
		Code: rule.Code, Severity: c.Severity(rule), Field: at.Field, Path: c.redact(at.Path), Unit: "page", Examples: []Example{},
	}}
	if at.Field != "" || at.Rows > 0 {
		g.Unit = "row"
	}
	if entry := c.settings.Baseline.entry(rule.Code, at.Field); entry != nil {
		g.knownIDs, g.allowance = entry.ids, entry.withoutID
	}
	c.groups[rule] = append(c.groups[rule], g)
	return g
}

// known records the breach for a new baseline, and looks it up in the old one.
func (c *Collector) known(g *group, at *Place, n int) bool {
	if at.Incomplete || c.settings.Record == nil && c.settings.Baseline == nil {
		return false
	}
	id := c.redact(string(at.ID))
	if c.settings.Record != nil {
		c.settings.Record.add(g.Code, g.Field, id, n)
	}
	if id != "" {
		return g.knownIDs[id]
	}
	g.allowance -= n
	return g.allowance >= 0
}

// headline words the finding after one of its breaches, so that it names the
// cause and the right value even when no example is kept.
func (c *Collector) headline(g *group, p *Problem, at *Place) {
	lang, first := c.settings.Lang, c.example(p, at, false)
	g.Message = p.Rule.Message.In(lang)
	if at.Row == 0 || at.Field == "" || p.Rule == LimitExceeded || p.Rule == AddressBlocked {
		g.Message += ": " + first.Detail
	}
	g.Hint = c.redact(cmp.Or(p.Fix, &p.Rule.Fix).In(lang))
	if first.Send != "" && first.Value != nil {
		g.Hint += Text{EN: ": {2}, not {1}", DE: ": {2} statt {1}"}.With(string(first.Value), string(jsonx.Quote(first.Send))).In(lang)
	}
}

func (c *Collector) example(p *Problem, at *Place, known bool) Example {
	return Example{
		Page: at.Page, URL: at.URL, Row: at.Row, Line: at.Line, Known: known,
		SourceID: c.redact(string(at.ID)),
		Value:    jsonx.Excerpt(jsonx.Rewrite(at.Value, c.redact)),
		Detail:   c.detail(p.Detail),
		Send:     c.redact(p.Send),
	}
}

// detail redacts the arguments before it shortens them: half a credential would not be found.
func (c *Collector) detail(text Text) string {
	args := make([]string, len(text.args))
	for i, arg := range text.args {
		args[i] = jsonx.Cut(c.redact(strings.ToValidUTF8(arg, "\uFFFD")))
	}
	return c.redact(text.With(args...).In(c.settings.Lang))
}

// Checked notes that a clause was put to the test.
func (c *Collector) Checked(clause Clause) { c.checked[clause] = true }

// Findings returns the errors and then the warnings, each in the catalogue's order.
func (c *Collector) Findings() []Finding {
	var groups []*group
	for _, rule := range catalogue {
		groups = append(groups, slices.SortedFunc(slices.Values(c.groups[rule]), func(a, b *group) int { return cmp.Compare(a.Field, b.Field) })...)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.Severity, b.Severity) })
	findings := []Finding{}
	for _, g := range groups {
		if g.Count == 0 {
			continue
		}
		f := g.Finding
		f.Examples = append(slices.Clip(f.Examples), g.known...)
		if limit := c.settings.Examples; limit >= 0 && len(f.Examples) > limit {
			f.Examples = f.Examples[:limit]
		}
		findings = append(findings, f)
	}
	return findings
}

// Contract returns the verdict on every clause.
func (c *Collector) Contract() []Verdict {
	var verdicts []Verdict
	for _, clause := range []Clause{ClauseContentType, ClauseArray, ClauseSourceID, ClausePagination, ClauseFiles, ClauseDates, ClauseDatetimes} {
		status := NotChecked
		// A breach of a rule that is off is no failure, and no pass either.
		if failed, breached := c.failed[clause]; failed {
			status = Fail
		} else if c.checked[clause] && !breached {
			status = Pass
		}
		verdicts = append(verdicts, Verdict{clause, status})
	}
	return verdicts
}
