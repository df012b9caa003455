package skill

import "github.com/skillpkg/skillpkg/internal/fault"

// ParseNamespace checks a namespace that a person typed, and returns its one spelling.
func ParseNamespace(typed string) (string, error) {
	name, err := ParseName(typed + "/x")
	if err != nil {
		err = fault.Invalid.New("%.100q is not a namespace", typed)
		return "", fault.Hint(err, "a namespace has letters, digits, _ and single hyphens, as in --namespace data-team")
	}
	namespace, _ := Split(name)
	return namespace, nil
}
