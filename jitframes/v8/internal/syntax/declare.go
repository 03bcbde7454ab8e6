package syntax

import "slices"

func isDeclarator(t token) bool { return t.is("var") || t.is("let") || t.is("const") || t.is("using") }

func (s *scanner) declare(scope Span, names ...string) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		s.table.scopes[name] = append(s.table.scopes[name], scope)
	}
}

// declareIn finds the declarations that stand directly within a pair of brackets.
func (s *scanner) declareIn(g token) {
	var own []string
	ends := statementEnds{tokens: g.inner, limit: g.End}
	for i, t := range g.inner {
		before, next := g.inner[:i], tokenAt(g.inner, i+1)
		switch {
		case t.is("var") && g.kind != object && g.kind != members:
			s.hoisted = declarators(s.hoisted, g.inner[i+1:])
		case isDeclarator(t) && holdsStatements(g.kind):
			own = declarators(own, g.inner[i+1:])
		case t.kind == condition && slices.ContainsFunc(t.inner, isDeclarator):
			if first := slices.IndexFunc(t.inner, isDeclarator); !t.inner[first].is("var") {
				s.declare(Span{t.Start, ends.after(i, false)}, declarators(nil, t.inner[first+1:])...)
			}
		case t.kind == caught:
			s.declare(Span{t.Start, next.End}, bindings(nil, t)...)
		case next.kind == arrow:
			s.declare(Span{t.Start, ends.after(i+1, true)}, bindings([]string{Function}, t)...)
		case t.kind == '(' && next.kind == body:
			names := bindings([]string{Function, "this", "arguments"}, t)
			if name, head, isNamed := functionName(before); isNamed && isStatement(g.kind, head) {
				// Outside strict mode, one in a block declares a variable of the function too.
				own, s.hoisted = append(own, name), append(s.hoisted, name)
			} else if isNamed {
				names = append(names, name)
			}
			s.declare(Span{t.Start, next.End}, names...)
		case t.is("class") && next.kind == word && !next.is("extends") && g.kind != object:
			if isStatement(g.kind, before) {
				own = append(own, next.text)
			}
			s.declare(ends.classBraces(i), next.text)
		case t.kind == members:
			s.declare(t.Span, Class, "this")
		}
	}
	if g.kind == body {
		own = append(own, s.hoisted...)
	}
	s.declare(g.Span, own...)
}

// functionName finds the name of a function whose parameters come next, and what precedes its keywords.
func functionName(before []token) (name string, head []token, found bool) {
	n := 1
	if fromEnd(before, n).kind == '*' {
		n++
	}
	if fromEnd(before, 0).kind != word || !fromEnd(before, n).is("function") {
		return "", nil, false
	}
	if fromEnd(before, n+1).is("async") {
		n++
	}
	return fromEnd(before, 0).text, before[:len(before)-1-n], true
}

// isStatement tells the declaration of a function or a class from an expression.
func isStatement(parent byte, before []token) bool {
	last := fromEnd(before, 0)
	return holdsStatements(parent) && (!needsOperand(before) || last.is("default") || last.kind == ':' && followsLabel(before))
}

// declarators adds the names in what follows var, let or const.
func declarators(names []string, tokens []token) []string {
	for i, t := range tokens {
		if i == 0 || tokens[i-1].kind == ',' {
			names = bindings(names, t)
		}
		if t.kind == ';' || isDeclarator(t) {
			break
		}
	}
	return names
}

// bindings adds the names that a name, a pattern or a list of parameters binds.
func bindings(names []string, t token) []string {
	if t.kind == word {
		return append(names, t.text)
	}
	for i, part := range t.inner {
		previous, next := tokenAt(t.inner, i-1).kind, tokenAt(t.inner, i+1).kind
		starts := previous == 0 || previous == ',' || previous == spread
		afterKey := t.kind == object && previous == ':' && (i == 2 || tokenAt(t.inner, i-3).kind == ',')
		if starts && next != ':' || afterKey {
			names = bindings(names, part)
		}
	}
	return names
}

// statementEnds searches ahead among the tokens of one group, and passes each at most once for each purpose.
type statementEnds struct {
	tokens                        []token
	limit                         int
	statement, expression, braces int
}

// after returns where the body of a loop or an arrow function ends at the latest.
func (e *statementEnds) after(i int, isExpression bool) int {
	if next := tokenAt(e.tokens, i+1); next.kind == block || next.kind == body {
		return next.End
	}
	at := &e.statement
	if isExpression {
		at = &e.expression
	}
	for *at = max(*at, i); *at < len(e.tokens); *at++ {
		t, next := e.tokens[*at], tokenAt(e.tokens, *at+1)
		if isExpression && (t.kind == ',' || t.kind == ';' || isDeclarator(t) && t.text != "using") {
			return t.Start
		}
		if t.kind == ';' && !next.is("else") && !next.is("while") {
			return t.End
		}
	}
	return e.limit
}

func (e *statementEnds) classBraces(i int) Span {
	for e.braces = max(e.braces, i); e.braces < len(e.tokens) && e.tokens[e.braces].kind != members; {
		e.braces++
	}
	return tokenAt(e.tokens, e.braces).Span
}
