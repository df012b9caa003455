package version

// Floor returns the lower bound of a range, which the range itself may exclude.
func (r Range) Floor() Version {
	if r.IsZero() {
		return MustParse("0.0.0")
	}
	floor := r.p.intervals[0].low
	for _, in := range r.p.intervals {
		if in.low.Compare(floor) < 0 {
			floor = in.low
		}
	}
	if floor.IsZero() {
		return MustParse("0.0.0")
	}
	return floor
}
