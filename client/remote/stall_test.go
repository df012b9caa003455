package remote

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

type slowReader struct{ io.Reader }

func (r slowReader) Read(p []byte) (int, error) {
	time.Sleep(time.Second)
	return r.Reader.Read(p)
}

func TestOnlyWaitingForTheServerIsAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, dog := watch(t.Context(), 10*time.Second)
		defer dog.stop()
		dog.body = io.NopCloser(slowReader{iotest.OneByteReader(strings.NewReader(strings.Repeat("x", 100)))})
		for reads := 1; reads <= 11; reads++ {
			_, _ = dog.Read(make([]byte, 1))
			time.Sleep(time.Minute) // a slow disk
			if ended := ctx.Err() != nil; reads < 10 && ended || reads > 10 && !ended {
				t.Fatalf("after %d seconds of a drip, ended is %v", reads, ended)
			}
		}
	})
}
