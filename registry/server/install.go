package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
)

func (s *Server) registry(c *gin.Context, _ access.Caller) error {
	var answer api.Registry
	for _, signer := range s.Signers {
		answer.Keys = append(answer.Keys, signer.Key.String())
	}
	c.JSON(http.StatusOK, answer)
	return nil
}

func checkBatch(n int) error {
	if n > api.MaxBatch {
		return fault.TooLarge.New("the request names %d skills, over the limit of %d", n, api.MaxBatch)
	}
	return nil
}

var (
	writers     = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
)

// buffered gathers small writes. The writer keeps its first error, for Flush to return.
func buffered(w io.Writer, write func(*bufio.Writer) error) error {
	b := writers.Get().(*bufio.Writer)
	defer writers.Put(b)
	b.Reset(w)
	if err := write(b); err != nil {
		return err
	}
	return b.Flush()
}

func (s *Server) versions(c *gin.Context, caller access.Caller) error {
	request, err := decode[api.VersionsRequest](c)
	if err != nil {
		return err
	}
	if err := checkBatch(max(len(request.Names), len(request.Namespaces))); err != nil {
		return err
	}
	skills, missing, err := closure(c.Request.Context(), caller, request.Names)
	if err != nil {
		return err
	}
	answer := api.Versions{Skills: skills, Similar: suggest(caller, missing)}
	for _, sk := range skills {
		namespace, _ := skill.Split(sk.Name)
		request.Namespaces = append(request.Namespaces, namespace)
	}
	if answer.Notices, err = s.noticesOf(c.Request.Context(), caller, request.Namespaces); err != nil {
		return err
	}
	write := func(w *bufio.Writer) error { return json.MarshalWrite(w, answer, json.Deterministic(true)) }
	c.Header("Content-Type", "application/json")
	if !wantsGzip(c.Request) {
		return buffered(c.Writer, write)
	}
	c.Header("Content-Encoding", "gzip")
	zw := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(zw)
	zw.Reset(c.Writer)
	return errors.Join(buffered(zw, write), zw.Close())
}

// wantsGzip is false on loopback, unless that is only a proxy's last hop.
func wantsGzip(r *http.Request) bool {
	if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		return false
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err != nil || !peer.Addr().IsLoopback() || r.Header.Get("X-Forwarded-For") != "" || r.Header.Get("Forwarded") != ""
}

// closure returns the named skills and all that any of their versions need,
// and the names asked for that are not there.
func closure(ctx context.Context, caller access.Caller, names []string) (skills []api.Skill, missing []string, err error) {
	seen := make(map[string]bool, len(names))
	var queue []string
	enqueue := func(names []string) {
		for _, name := range names {
			if !seen[name] {
				seen[name] = true
				queue = append(queue, name)
			}
		}
	}
	enqueue(names)
	for asked := true; len(queue) > 0; asked = false {
		level := queue
		queue = nil
		found, err := caller.Lists(ctx, level)
		if err != nil {
			return nil, nil, err
		}
		for _, name := range level {
			if list := found[name]; list != nil {
				skills = append(skills, list.Skill)
				enqueue(list.Needs)
			} else if asked {
				missing = append(missing, name)
			}
		}
	}
	return skills, missing, nil
}

// suggest finds a like name for the first few of missing, since each takes a pass over all names.
func suggest(caller access.Caller, missing []string) map[string]string {
	const few, longest = 5, 600
	if len(missing) == 0 {
		return nil
	}
	names := caller.Names()
	slices.Sort(names)
	similar := map[string]string{}
	for _, name := range missing[:min(len(missing), few)] {
		if len(name) > longest {
			continue
		}
		if like, ok := text.Nearest(name, names); ok {
			similar[name] = like
			continue
		}
		_, bare, _ := strings.Cut(name, "/")
		suffix := "/" + bare
		if i := slices.IndexFunc(names, func(other string) bool { return strings.HasSuffix(other, suffix) }); i >= 0 {
			similar[name] = names[i]
		}
	}
	return similar
}

func (s *Server) artifacts(c *gin.Context, caller access.Caller) error {
	request, err := decode[api.ArtifactsRequest](c)
	if err != nil {
		return err
	}
	if err := checkBatch(len(request.Artifacts)); err != nil {
		return err
	}
	ctx := c.Request.Context()
	names := make([]string, len(request.Artifacts))
	for i, ref := range request.Artifacts {
		names[i] = ref.Name
	}
	lists, err := caller.Lists(ctx, names)
	if err != nil {
		return err
	}
	releases := make([]*store.Release, len(request.Artifacts))
	for i, ref := range request.Artifacts {
		if list := lists[ref.Name]; list != nil {
			if r := list.Find(ref.Digest); r != nil && r.Revoked == "" {
				releases[i] = r
			}
		}
	}
	heads, err := s.Store.Heads(ctx, releases)
	if err != nil {
		return err
	}
	c.Header("Content-Type", api.StreamType)
	return buffered(c.Writer, func(w *bufio.Writer) error {
		for i, release := range releases {
			if err := s.writeRecord(ctx, w, release, heads[i], request.Compressed); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Server) writeRecord(ctx context.Context, w *bufio.Writer, release *store.Release, head *store.Head, compressed bool) error {
	if release == nil {
		return w.WriteByte(byte(api.Missing))
	}
	record, encoding := api.Plain, store.Plain
	if compressed {
		record, encoding = api.Zstd, store.Zstd
	}
	layer, err := s.Store.OpenLayer(ctx, release, encoding)
	if errors.Is(err, store.ErrNoBlob) {
		s.Log.Error("a blob is lost", "encoding", encoding, "layer", release.Layer)
		if !compressed {
			release = nil
		}
		return s.writeRecord(ctx, w, release, head, false)
	} else if err != nil {
		return err
	}
	defer layer.Close()
	if _, err := w.Write(head.AppendFrame(append(w.AvailableBuffer(), byte(record)), layer.Size)); err != nil {
		return err
	}
	if _, err = layer.WriteTo(w); err == nil {
		s.Store.CountDownload(release)
	}
	return err
}
