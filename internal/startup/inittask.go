//go:build gc && !go1.27

package startup

import "unsafe"

// An initTask is the linker's record of what initialises a package: see doInit1
// in runtime/proc.go. Neither library can be told to wait, and neither can Go, so
// we mark their records as done and call the functions ourselves. The layout is no
// public API. Raise the build constraint only after comparing it with the new release's.
type initTask struct {
	state uint32
	count uint32 // of the code addresses that follow the record
}

const notStarted, done = 0, 2

//go:linkname jsonSchemaTask github.com/santhosh-tekuri/jsonschema/v6..inittask
var jsonSchemaTask initTask

//go:linkname govalidatorTask github.com/asaskevich/govalidator..inittask
var govalidatorTask initTask

func postponeLibraries() {
	JSONSchema.postponed, Govalidator.postponed = jsonSchemaTask.take(), govalidatorTask.take()
}

// take makes the runtime pass over the task and returns it, or nil if it is too late.
func (t *initTask) take() func() {
	if t.state != notStarted {
		return nil
	}
	t.state = done
	return func() {
		for i := range uintptr(t.count) {
			// A func value is a pointer to a code address.
			address := unsafe.Add(unsafe.Pointer(t), unsafe.Sizeof(*t)+i*unsafe.Sizeof(i))
			(*(*func())(unsafe.Pointer(&address)))()
		}
	}
}
