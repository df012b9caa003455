package text

import "testing"

func TestDecode(t *testing.T) {
	for _, saved := range []string{"é\n", "é\r\n", "\ufeffé\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if got, err := Decode([]byte(saved)); got != "é\n" || err != nil {
			t.Errorf("Decode(%q) = %q, %v", saved, got, err)
		}
	}
	for _, saved := range []string{"caf\xe9", "\ufeffcaf\xe9"} {
		if got, err := Decode([]byte(saved)); got != "caf\uFFFD" || err != nil {
			t.Errorf("Decode(%q) = %q, %v", saved, got, err)
		}
	}
}

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{"paht": "path", "VERSION": "version", "vresion": "version", "colour": "", "x": "", "": ""} {
		if got, ok := Nearest(word, []string{"y", "path", "versions", "version"}); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v", word, got, ok)
		}
	}
}
