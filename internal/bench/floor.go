package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// reportFloor prints the time of an install that did nothing but start, check
// each signature, hash each byte as layer and as file, and write the files,
// with all but the start spread evenly over the processors.
func reportFloor(out io.Writer, w *workload, results []result) error {
	medians := mediansOf(results)
	start, writing := medians[startUp], medians[copying]
	if start == 0 || writing == 0 {
		return nil
	}
	skills, err := os.ReadDir(w.files)
	if err != nil {
		return err
	}
	var content []byte
	for path := range w.want {
		data, err := os.ReadFile(filepath.Join(w.files, path))
		if err != nil {
			return err
		}
		content = append(content, data...)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(content)
	signature, err := ecdsa.SignASN1(rand.Reader, key, digest[:])
	if err != nil {
		return err
	}
	good := true
	checking := medianTime(len(skills), func() { good = good && ecdsa.VerifyASN1(&key.PublicKey, digest[:], signature) })
	hashing := medianTime(2, func() { good = good && sha256.Sum256(content) == digest })
	if !good {
		return errors.New("the floor's own checks failed")
	}
	processors := runtime.GOMAXPROCS(0)
	_, err = fmt.Fprintf(out, "\nfloor: start-up %.1f + (signatures %.1f + hashing %.1f + cp -r %.1f) / %d processors = %.1f ms\n",
		start, checking, hashing, writing, processors, start+(checking+hashing+writing)/float64(processors))
	return err
}

// medianTime returns the milliseconds that n calls of do take.
func medianTime(n int, do func()) float64 {
	times := make([]time.Duration, 9)
	for i := range times {
		start := time.Now()
		for range n {
			do()
		}
		times[i] = time.Since(start)
	}
	return quantile(times, 0.5)
}
