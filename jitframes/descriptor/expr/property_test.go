package expr

import (
	"fmt"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

// A term is a random expression with its value, worked out in big integers
// with no parser. The value is nil if evaluation must fail.
type term struct {
	source string
	rank   int
	value  *big.Int
	signed bool
}

// Python's precedence, loosest first.
const (
	rankIf = iota
	rankOr
	rankAnd
	rankNot
	rankCompare
	rankBitOr
	rankBitXor
	rankBitAnd
	rankShift
	rankSum
	rankProduct
	rankUnary
	rankAtom
)

var wordRange = new(big.Int).Lsh(big.NewInt(1), 64)

// at writes t with brackets only if rank needs them, so that precedence is tested too.
func (t term) at(rank int) string {
	if t.rank < rank {
		return "(" + t.source + ")"
	}
	return t.source
}

func wrapped(value *big.Int) *big.Int {
	if value.Mod(value, wordRange); value.Bit(63) == 1 {
		value.Sub(value, wordRange)
	}
	return value
}

func boolean(holds bool) *big.Int {
	if holds {
		return big.NewInt(1)
	}
	return new(big.Int)
}

func drawTerm(t *rapid.T, depth int) term {
	if depth == 0 {
		n := rapid.OneOf(rapid.Uint64Range(0, 9), rapid.Uint64()).Draw(t, "number")
		format := rapid.SampledFrom([]string{"%d", "%#x", "%#b"}).Draw(t, "format")
		return term{fmt.Sprintf(format, n), rankAtom, wrapped(new(big.Int).SetUint64(n)), false}
	}
	operand := func() term { return drawTerm(t, rapid.IntRange(0, depth-1).Draw(t, "depth")) }
	op := rapid.SampledFrom([]string{
		"+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^", "neg", "~", "not", "and", "or", "if", "compare",
	}).Draw(t, "operator")
	switch op {
	case "neg", "~", "not":
		return unaryTerm(op, operand())
	case "and", "or":
		return logicalTerm(op, operand(), operand())
	case "if":
		return conditionalTerm(operand(), operand(), operand())
	case "compare":
		ops := rapid.SliceOfN(rapid.SampledFrom([]string{"<", "<=", "==", "!=", ">", ">="}), 1, 3).Draw(t, "chain")
		return chainTerm(ops, operand)
	}
	return binaryTerm(op, operand(), operand())
}

func unaryTerm(op string, a term) term {
	minus := binaryTerm("-", term{value: new(big.Int)}, a)
	switch op {
	case "neg":
		return term{"-" + a.at(rankUnary), rankUnary, minus.value, true}
	case "~":
		return term{"~" + a.at(rankUnary), rankUnary, binaryTerm("-", minus, term{value: big.NewInt(1)}).value, true}
	}
	result := term{source: "not " + a.at(rankNot), rank: rankNot}
	if a.value != nil {
		result.value = boolean(a.value.Sign() == 0)
	}
	return result
}

func logicalTerm(op string, a, b term) term {
	rank := map[string]int{"or": rankOr, "and": rankAnd}[op]
	result := term{a.at(rank) + " " + op + " " + b.at(rank), rank, a.value, a.signed || b.signed}
	if a.value != nil && (a.value.Sign() == 0) == (op == "or") {
		result.value = b.value
	}
	return result
}

func conditionalTerm(yes, test, no term) term {
	result := term{yes.at(rankOr) + " if " + test.at(rankOr) + " else " + no.source, rankIf, yes.value, yes.signed || no.signed}
	if test.value == nil {
		result.value = nil
	} else if test.value.Sign() == 0 {
		result.value = no.value
	}
	return result
}

func chainTerm(ops []string, operand func() term) term {
	left := operand()
	result := term{source: left.at(rankBitOr), rank: rankCompare, value: boolean(true)}
	for _, op := range ops {
		right := operand()
		result.source += " " + op + " " + right.at(rankBitOr)
		switch {
		case result.value == nil || result.value.Sign() == 0:
		case left.value == nil || right.value == nil:
			result.value = nil
		default:
			c := left.value.Cmp(right.value)
			result.value = boolean(map[string]bool{"<": c < 0, "<=": c <= 0, "==": c == 0, "!=": c != 0, ">": c > 0, ">=": c >= 0}[op])
		}
		left = right
	}
	return result
}

func binaryTerm(op string, a, b term) term {
	rank := map[string]int{
		"|": rankBitOr, "^": rankBitXor, "&": rankBitAnd, "<<": rankShift, ">>": rankShift,
		"+": rankSum, "-": rankSum, "*": rankProduct, "//": rankProduct, "%": rankProduct,
	}[op]
	result := term{source: a.at(rank) + " " + op + " " + b.at(rank+1), rank: rank, signed: a.signed || b.signed || op == "-"}
	if rank == rankShift {
		result.signed = a.signed
	} else if op == "&" {
		result.signed = a.signed && b.signed
	}
	x, y, z := a.value, b.value, new(big.Int)
	if x == nil || y == nil || rank == rankShift && y.Sign() < 0 || (op == "//" || op == "%") && y.Sign() == 0 {
		return result
	}
	switch op {
	case "<<":
		z.Lsh(x, uint(min(y.Int64(), 64)))
	case ">>":
		if !a.signed {
			x = new(big.Int).Mod(x, wordRange)
		}
		z.Rsh(x, uint(min(y.Int64(), 64)))
	case "//", "%":
		// A fraction's denominator is positive, so Euclidean division rounds it down.
		ratio := new(big.Rat).SetFrac(x, y)
		if z.Div(ratio.Num(), ratio.Denom()); op == "%" {
			z.Sub(x, z.Mul(z, y))
		}
	default:
		map[string]func(x, y *big.Int) *big.Int{"+": z.Add, "-": z.Sub, "*": z.Mul, "&": z.And, "|": z.Or, "^": z.Xor}[op](x, y)
	}
	result.value = wrapped(z)
	return result
}

func TestAgreesWithBigIntegers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawTerm(t, 5)
		x, err := Compile(want.source, &Scope{})
		if err != nil {
			t.Fatalf("%s: %v", want.source, err)
		}
		got, err := x.Int(&Env{})
		if (err != nil) != (want.value == nil) || err == nil && got != want.value.Int64() {
			t.Fatalf("%s = %d, %v; want %v", want.source, got, err, want.value)
		}
	})
}
