package trust

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func oneRevocation() Revocations {
	return Revocations{"oak", []Revocation{{"oak/memo", "1.0.0", artifact.DigestOf(nil), "leaks"}}}
}

func sealed(t testing.TB, s *Signer, payloadType string, payload []byte) []byte {
	t.Helper()
	e, err := s.seal(payloadType, payload)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(e)
	return data
}

func TestRevocationsOpenWithEachKeyAndForOnePurpose(t *testing.T) {
	old, next, list := newSigner(t), newSigner(t), oneRevocation()
	signed, err := list.Sign([]*Signer{old, next})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []*Signer{old, next} {
		if got, err := OpenRevocations(signed, "oak", s.Key); err != nil || !reflect.DeepEqual(got, list) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	payload, _ := json.Marshal(list)
	for name, data := range map[string][]byte{
		"a stranger's":         sealed(t, newSigner(t), RevocationsType, payload),
		"another payload type": sealed(t, old, statementPayload, payload),
		"another namespace's":  sealed(t, old, RevocationsType, []byte(`{"namespace":"elm"}`)),
		"naming another's":     sealed(t, old, RevocationsType, []byte(strings.Replace(string(payload), "oak/", "elm/", 1))),
		"cut short":            signed[:len(signed)/2],
	} {
		if _, err := OpenRevocations(data, "oak", old.Key); err == nil {
			t.Errorf("%s list was accepted", name)
		}
	}
}

func FuzzOpenRevocations(f *testing.F) {
	s := newSigner(f)
	payload, _ := json.Marshal(oneRevocation())
	f.Add(payload)
	f.Add([]byte(`{"payload":"e30=","payloadType":"` + RevocationsType + `","signatures":[{"sig":"AA=="}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := OpenRevocations(data, "oak", s.Key); err == nil {
			t.Fatal("bytes that the key never signed were accepted")
		}
		list, err := OpenRevocations(sealed(t, s, RevocationsType, data), "oak", s.Key)
		if err != nil {
			return
		}
		signed, _ := list.Sign([]*Signer{s})
		if again, err := OpenRevocations(signed, "oak", s.Key); err != nil || !again.Covers(list) || !list.Covers(again) {
			t.Fatalf("%v came back as %v, %v", list, again, err)
		}
	})
}
