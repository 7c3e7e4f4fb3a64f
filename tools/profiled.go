// This program writes each of Go's profiles of itself, as NAME.pb.gz in the folder that it is given.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

const workers = 4

var (
	lock sync.Mutex
	kept [][]byte
)

// The compiler inlines this function, so that the profiles have inlined frames.
func allocate(size int) []byte {
	return make([]byte, size)
}

func spin(duration time.Duration) {
	for start := time.Now(); time.Since(start) < duration; {
	}
}

func work(context.Context) {
	for round := 1; round <= 10; round++ {
		lock.Lock()
		kept = append(kept, allocate(round<<10))
		spin(10 * time.Millisecond)
		time.Sleep(time.Millisecond)
		lock.Unlock()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(filepath.Join(os.Args[1], name+".pb.gz"))
	check(err)
	return file
}

func main() {
	runtime.MemProfileRate = 1
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	check(pprof.StartCPUProfile(create("cpu")))

	var running sync.WaitGroup
	for worker := 0; worker < workers; worker++ {
		running.Add(1)
		go func() {
			pprof.Do(context.Background(), pprof.Labels("tenant", "blue"), work)
			running.Done()
		}()
	}
	running.Wait()
	pprof.StopCPUProfile()

	// A heap profile is as of the last collection.
	runtime.GC()
	for _, name := range []string{"heap", "allocs", "mutex", "block", "goroutine"} {
		check(pprof.Lookup(name).WriteTo(create(name), 0))
	}
}
