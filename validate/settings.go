package validate

// Settings say how problems are weighed and shown.
type Settings struct {
	Severities map[string]Severity // by rule code; a rule not named keeps its default
	Lang       Lang
	Examples   int       // kept for each finding; negative keeps all
	Baseline   *Baseline // findings that are known and do not fail the run
	Record     *Baseline // gets every finding that a baseline may hold
}
