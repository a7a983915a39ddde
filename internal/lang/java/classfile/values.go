package classfile

import (
	"slices"
	"strconv"

	"salve/internal/lang/java/code"
)

// maxWork bounds the slots that are copied and compared for one class.
const maxWork = 50_000_000

// An interpreter runs a method on ops in the place of values, until nothing changes. A frame
// holds the local variables and then the stack, with a long or a double in two slots.
type interpreter struct {
	*translation
	body  body
	steps []step
	// at holds the index of the step at each offset, and entries the frame where a jump leads.
	at      map[int]int
	entries map[int][]int32
	isEntry map[int]bool
	// joins holds the op that joins the values of a slot at an offset.
	joins   map[[2]int]int32
	unknown int32
	frame   []int32
	todo    []int
}

func slots(descriptor string) int {
	switch descriptor {
	case "V":
		return 0
	case "J", "D":
		return 2
	}
	return 1
}

// followValues gives each op its arguments. Those in dead code get none.
func (t *translation) followValues(m *code.Method, b body, steps []step) error {
	r := &interpreter{translation: t, body: b, steps: steps, at: map[int]int{}, entries: map[int][]int32{}, isEntry: map[int]bool{}, joins: map[[2]int]int32{}}
	r.unknown = t.add(code.Op{Kind: code.Unknown})
	for i, s := range steps {
		r.at[s.offset] = i
		for _, target := range s.targets {
			r.isEntry[target] = true
		}
	}
	for _, h := range b.handlers {
		r.isEntry[h.target], r.isEntry[h.start] = true, true
	}
	parameters, _ := code.Parameters(m.Descriptor)
	if !m.Flags.Has(code.Static) {
		parameters = slices.Insert(parameters, 0, "L")
	}
	for i, descriptor := range parameters {
		r.push(t.add(code.Op{Kind: code.Parameter, Text: strconv.Itoa(i)}), slots(descriptor))
	}
	if len(r.frame) > b.locals {
		return ErrCorrupt
	}
	r.push(none, b.locals-len(r.frame))
	for r.jump(0, r.frame); len(r.todo) > 0 && !*t.corrupt; {
		offset := r.todo[len(r.todo)-1]
		r.todo = r.todo[:len(r.todo)-1]
		if r.runFrom(offset); r.work > maxWork {
			return ErrTooComplex
		}
	}
	return nil
}

// jump merges a frame into the one at an offset.
func (r *interpreter) jump(offset int, frame []int32) {
	known, seen := r.entries[offset]
	if _, valid := r.at[offset]; !valid || seen && len(known) != len(frame) {
		*r.corrupt = true
		return
	}
	if r.work += len(frame) + 1; r.work > maxWork {
		return
	}
	changed := !seen
	if !seen {
		r.entries[offset] = slices.Clone(frame)
	}
	for slot, was := range known {
		join, joined := r.joins[[2]int{offset, slot}]
		switch now := frame[slot]; {
		case now == was || now == none:
		case was == none:
			known[slot], changed = now, true
		case joined:
			if r.work += len(r.ops[join].Args); !slices.Contains(r.ops[join].Args, now) {
				r.ops[join].Args = append(r.ops[join].Args, now)
			}
		default:
			join = r.add(code.Op{Kind: code.Join, Args: []int32{was, now}})
			r.joins[[2]int{offset, slot}], known[slot], changed = join, join, true
			r.work += 100 // an op's size
		}
	}
	if changed {
		r.todo = append(r.todo, offset)
	}
}

func (r *interpreter) runFrom(offset int) {
	r.frame = slices.Clone(r.entries[offset])
	for i := r.at[offset]; i < len(r.steps) && !*r.corrupt && r.work <= maxWork; i++ {
		s := r.steps[i]
		if s.offset != offset && r.isEntry[s.offset] {
			r.jump(s.offset, r.frame)
			return
		}
		r.run(s)
		if s.offset == offset || s.opcode == opIncrement || opStore <= s.opcode && s.opcode < opStore0 {
			r.throw(s.offset, offset == s.offset)
		}
		for _, target := range s.targets {
			r.jump(target, r.frame)
		}
		if s.opcode == opJSR || s.opcode == opWideJSR {
			r.pop(1)
		}
		if r.work++; !s.fallsThrough() {
			return
		}
	}
}

// throw hands the variables to the handlers that cover an offset: as they are now, and at a block's start as they were there too.
func (r *interpreter) throw(offset int, startsBlock bool) {
	r.work += len(r.body.handlers)
	for _, h := range r.body.handlers {
		if h.start <= offset && offset < h.end {
			if startsBlock {
				r.jump(h.target, append(slices.Clone(r.entries[offset][:r.body.locals]), r.unknown))
			}
			r.jump(h.target, append(slices.Clone(r.frame[:r.body.locals]), r.unknown))
		}
	}
}

func (r *interpreter) push(value int32, slots int) {
	for range slots {
		r.frame = append(r.frame, value)
	}
}

// pop returns the slots that it takes, the deepest first.
func (r *interpreter) pop(slots int) []int32 {
	end := len(r.frame) - slots
	if end < r.body.locals {
		*r.corrupt = true
		return slices.Repeat([]int32{r.unknown}, slots)
	}
	taken := slices.Clone(r.frame[end:])
	r.frame = r.frame[:end]
	return taken
}

func (r *interpreter) local(index int) *int32 {
	if index >= r.body.locals {
		*r.corrupt = true
		return new(r.unknown)
	} else if r.frame[index] == none {
		r.frame[index] = r.unknown
	}
	return &r.frame[index]
}

func (r *interpreter) run(s step) {
	op := s.opcode
	takes, gives := int(effects[2*op]-'0'), int(effects[2*op+1]-'0')
	switch {
	case opLoad <= op && op < opLoad0:
		r.push(*r.local(s.index), gives)
	case opStore <= op && op < opStore0:
		*r.local(s.index) = r.pop(takes)[0]
	case op == opIncrement:
		r.ops[s.op].Args, *r.local(s.index) = []int32{*r.local(s.index)}, s.op
	case opDup <= op && op <= opDup2X2:
		top, below := r.pop(1+(op-opDup)/3), r.pop((op-opDup)%3)
		r.frame = append(append(append(r.frame, top...), below...), top...)
	case op == opSwap:
		both := r.pop(2)
		r.frame = append(r.frame, both[1], both[0])
	case opGetStatic <= op && op <= opDynamic:
		r.access(s)
	case op == opMultiArray:
		r.pop(s.extra)
		r.push(s.op, 1)
	case s.op != none:
		taken := r.pop(takes)
		if opArrayStore <= op && op < opPop {
			taken = []int32{taken[0], taken[2]}
		} else if op != opNew {
			taken = slices.Compact(taken)
		}
		r.ops[s.op].Args = taken
		r.push(s.op, gives)
	case op == opCast: // to an array of primitives
	default:
		r.pop(takes)
		r.push(r.unknown, gives)
	}
}

// access runs an instruction on a field or a method.
func (r *interpreter) access(s step) {
	var parameters []string
	result := "V"
	switch kind := r.ops[s.op].Kind; {
	case s.opcode > opPutField:
		parameters, result = code.Parameters(s.descriptor)
		if s.opcode != opDynamic && kind != code.CallStatic {
			parameters = slices.Insert(parameters, 0, "L")
		}
	case kind == code.GetStatic:
		result = s.descriptor
	case kind == code.GetField:
		parameters, result = []string{"L"}, s.descriptor
	case kind == code.SetStatic:
		parameters = []string{s.descriptor}
	default:
		parameters = []string{"L", s.descriptor}
	}
	args := make([]int32, len(parameters))
	for i, descriptor := range slices.Backward(parameters) {
		args[i] = r.pop(max(slots(descriptor), 1))[0]
	}
	for i, part := range s.recipe {
		if part != none {
			args = slices.Insert(args, min(i, len(args)), part)
		}
	}
	r.work += len(args)
	r.ops[s.op].Args = args
	r.push(s.op, slots(result))
}
