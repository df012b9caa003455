package gate

import (
	"cmp"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// CheckIdentity refuses a config that names another skill or version than
// want. A signature binds only a digest, so it would verify under any name.
func CheckIdentity(want *lockfile.Entry, config artifact.Config) error {
	verb := "was signed as"
	if want.Source().Kind == lockfile.OCI {
		// Other packers may leave out the namespace and the version, and spell more freely.
		verb = "says that it is"
		namespace, _ := skill.Split(want.Name)
		config.Namespace = cmp.Or(config.Namespace, namespace)
		if name, err := skill.NormalizeName(config.Name); err == nil {
			config.Name = name
		}
		if v, err := version.ParseLoose(config.Version); err != nil || v.Compare(want.Version) == 0 {
			config.Version = want.Version.String()
		}
	}
	if config.FullName() != want.Name || config.Version != want.Version.String() {
		return fault.Refused.New("the artifact %s %.200s@%.200s", verb, config.FullName(), config.Version)
	}
	return nil
}
