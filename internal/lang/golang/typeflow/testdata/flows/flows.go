package flows

type (
	runner    interface{ Run() }
	inSlice   runner
	inMap     runner
	inChannel runner
	inSelect  runner
	holder    struct{ r runner }
)

func fill(r *runner)        { *r = Pointer{} }
func pair() (runner, error) { return Result{}, nil }
func same[T any](v T) T     { return v }

type Field struct{}

func (Field) Run() {}

func viaField() {
	h := &holder{Field{}}
	h.r.Run()
}

type Slice struct{}

func (Slice) Run() {}

func viaSlice() {
	list := []inSlice{Slice{}}
	list[0].Run()
}

type MapValue struct{}

func (MapValue) Run() {}

func viaMapValue() {
	if r, ok := map[int]inMap{1: MapValue{}}[1]; ok {
		r.Run()
	}
}

type MapKey struct{}

func (MapKey) Run() {}

func viaMapKey() {
	for r := range map[inMap]int{MapKey{}: 1} {
		r.Run()
	}
}

type Channel struct{}

func (Channel) Run() {}

func viaChannel() {
	c := make(chan inChannel, 1)
	c <- Channel{}
	for r := range c {
		r.Run()
	}
}

type Select struct{}

func (Select) Run() {}

func viaSelect() {
	c := make(chan inSelect, 1)
	select {
	case c <- Select{}:
	case r := <-c:
		r.Run()
	}
}

type Pointer struct{}

func (Pointer) Run() {}

func viaPointer() {
	var r runner
	fill(&r)
	r.Run()
}

type Closure struct{}

func (Closure) Run() {}

func viaClosure() {
	var r runner
	func() { r = Closure{} }()
	r.Run()
}

type Result struct{}

func (Result) Run() {}

func viaResult() {
	r, _ := pair()
	r.Run()
}

type Generic struct{}

func (Generic) Run() {}

func viaGeneric() {
	same[runner](Generic{}).Run()
}
