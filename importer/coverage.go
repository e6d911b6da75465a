package importer

// coverage says how much of the feed a source delivers. A snapshot has every row
// of it. A delta has only some, such as pushed rows or the report of one day.
// All that the stages do differently for the two is asked here.
type coverage struct{ delta, bridged, allowEmpty bool }

func coverageOf(about Description, options Options) coverage {
	return coverage{about.Delta, about.Bridged, options.AllowEmpty}
}

func (c coverage) isSnapshot() bool { return !c.delta }

// isReadByFlyo is true if Flyo would read the source itself, and not the feed that we serve.
func (c coverage) isReadByFlyo() bool { return !c.delta && !c.bridged }

func (c coverage) mayBeEmpty() bool { return c.delta }

// hasUniqueIDs is false for a delta, whose last row for an id wins.
func (c coverage) hasUniqueIDs() bool { return !c.delta }

// hasEveryKey is false for pushed rows, which may each leave out what they like.
// A report that has lost a column would blank that field.
func (c coverage) hasEveryKey() bool { return !c.delta || c.bridged }

// canBeStored reports whether a read leaves anything to store. A part of a
// snapshot is still good rows. A part of a delta would never be asked for again.
func (c coverage) canBeStored(rows int, complete bool) bool {
	if c.delta {
		return complete
	}
	return rows > 0 || c.allowEmpty && complete
}

func (c coverage) newComparison(r *run, changes *changeList) (storeComparison, error) {
	if c.delta {
		return newDelta(r, changes), nil
	}
	return newSnapshot(r, changes)
}
