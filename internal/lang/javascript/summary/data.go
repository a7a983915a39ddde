package summary

// datum emits a step that only [WithData] has, and otherwise returns what stands for its result.
func (b *builder) datum(op Op, otherwise Reg) Reg {
	if b.data {
		return b.result(op)
	}
	return otherwise
}

func (b *builder) constant(spelled string, otherwise Reg) Reg {
	return b.datum(Op{Kind: Literal, Name: exactly(spelled)}, otherwise)
}

func (b *builder) text(value string) Reg {
	b.mention(value)
	return b.constant("'"+value[:min(len(value), maxPattern)]+"'", Primitive)
}

func (b *builder) concat(parts ...Reg) Reg {
	return b.datum(Op{Kind: Concat, Call: &Arguments{Regs: parts}}, Primitive)
}

func (b *builder) compute(operands ...Reg) Reg {
	return b.datum(Op{Kind: Compute, Call: &Arguments{Regs: operands}}, None)
}
