package manifest

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// MinimumAge returns how long a registry must have had a version before a resolution may pick it.
func (m *Manifest) MinimumAge() time.Duration {
	age, _ := ParseAge(m.MinAge) // Parse has checked it
	return age
}

func (m *Manifest) checkMinAge() error {
	if _, ok := ParseAge(m.MinAge); !ok {
		return fmt.Errorf(`min-age is %q, not a length of time such as "72h" or "3d"`, m.MinAge)
	}
	return nil
}

// ParseAge reads a duration that may start with days, as in 30d or 1d12h.
func ParseAge(typed string) (age time.Duration, ok bool) {
	text := strings.ToLower(strings.TrimSpace(typed))
	if number, rest, found := strings.Cut(text, "d"); found {
		days, err := strconv.ParseUint(number, 10, 16)
		if err != nil {
			return 0, false
		}
		text = fmt.Sprintf("%dh%s", 24*days, rest)
	}
	age, err := time.ParseDuration(text)
	return age, typed == "" || err == nil && age >= 0
}
