package httpx

// Values returns what the redactor searches free text for.
func (r *Redactor) Values() []string { return r.values }
