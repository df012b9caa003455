package text

import (
	"bytes"
	"io"
	"path"
	"strings"
	"unicode/utf8"
)

// HeadBytes is how much of a file IsBinary looks at.
const HeadBytes = 8 << 10

// IsScript reports whether a file's name is that of a program.
func IsScript(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".sh", ".bash", ".zsh", ".fish", ".ps1", ".psm1", ".bat", ".cmd", ".vbs", ".applescript",
		".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php", ".lua", ".r", ".go":
		return true
	}
	return false
}

// IsMarkdown reports whether a file's name is that of a Markdown page.
func IsMarkdown(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".mdx", ".mdc", ".markdown":
		return true
	}
	return false
}

// IsBinary reports whether a file that starts with data is an image, an archive
// or the like. No stray bytes make a page, a script or a settings file one.
func IsBinary(name string, data []byte) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".txt", ".json", ".yaml", ".yml", ".toml", ".html":
		return false
	}
	if IsMarkdown(name) || IsScript(name) || IsUTF16(data) || bytes.HasPrefix(data, []byte("#!")) {
		return false
	}
	head := data[:min(len(data), HeadBytes)]
	return bytes.HasPrefix(head, []byte("%PDF-")) || !utf8.Valid(head) && bytes.IndexByte(head, 0) >= 0
}

// ReadForScan reads a file of the given size or, if it IsBinary, only as much as shows that.
func ReadForScan(name string, size int64, r io.Reader) ([]byte, error) {
	head := make([]byte, min(size, HeadBytes))
	if _, err := io.ReadFull(r, head); err != nil || size <= HeadBytes || IsBinary(name, head) {
		return head, err
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data[copy(data, head):])
	return data, err
}

// IsUTF16 reports whether data starts with a byte order mark of UTF-16.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF})
}

// View is Decode for scanning: it is quicker, and leaves bytes that are not UTF-8 as they are.
// The result may share the memory of data, which must not change from now on.
func View(data []byte) (string, error) {
	if IsUTF16(data) {
		return Decode(data)
	}
	return strings.ReplaceAll(strings.TrimPrefix(share(data), "\uFEFF"), "\r\n", "\n"), nil
}
