package api

// StreamType is the media type of the answer to an ArtifactsRequest: one
// record for each Ref, in the order asked.
const StreamType = "application/vnd.skillpkg.artifacts.v1"

// A Record is the byte that starts a record, and says what follows it.
type Record byte

// The kinds of record.
const (
	// Plain is followed by an artifact's frame.
	Plain Record = 'P'
	// Zstd is followed by a frame whose layer is compressed with zstd, with a
	// window of at most ZstdWindow. The frame gives the compressed length.
	Zstd Record = 'Z'
	// Missing is followed by nothing: there is no such artifact, or it is private to others.
	Missing Record = 'X'
)

// ZstdWindow bounds the memory that decompressing a layer takes.
const ZstdWindow = 1 << 20
