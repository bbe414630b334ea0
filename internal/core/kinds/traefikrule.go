package kinds

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// This file finds the hosts that a Traefik rule can reach. It reads HTTP and TCP rules, in the syntax
// of v2 and of v3. A rule is a Go expression, and Traefik too parses it with go/parser.

const (
	maxRuleSize  = 64 << 10
	maxRuleDepth = 32
)

var (
	// errRuleTooLarge is for a rule that is not read at all.
	errRuleTooLarge = fmt.Errorf("keep each rule within %d KiB and %d levels of brackets or negation", maxRuleSize>>10, maxRuleDepth)
	errRuleSyntax   = errors.New("not a rule")
)

// traefikRule is what a rule does with hosts. The hosts are as written, but for "**.x", which is "*.x".
type traefikRule struct {
	// matched are the hosts that it matches by name.
	matched []string
	// negated are those that it rules out. Traefik asks for their certificates all the same.
	negated []string
	// quoted are the others that external-dns finds in its text, such as in a comment.
	quoted []string
	// hasRegexp is set if it matches hosts by a regular expression or a template.
	hasRegexp bool
	// unbounded is set if it can match a host that is in neither matched nor such an expression.
	unbounded bool
}

// parseTraefikRule reads a rule. With any error but errRuleTooLarge, the result still has quoted.
func parseTraefikRule(text string) (traefikRule, error) {
	var rule traefikRule
	expression, err := parseExpression(text)
	if errors.Is(err, errRuleTooLarge) {
		return rule, err
	}
	if err == nil {
		var bounded bool
		if bounded, err = rule.read(expression, false); err != nil {
			rule = traefikRule{}
		}
		rule.unbounded = !bounded
	}
	rule.findQuoted(text)
	return rule, err
}

// parseExpression looks at the tokens first, since the parser's stack grows with the depth.
func parseExpression(text string) (ast.Expr, error) {
	if len(text) > maxRuleSize {
		return nil, errRuleTooLarge
	}
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	for depth, negations := 0, 0; depth <= maxRuleDepth && negations <= maxRuleDepth; {
		_, next, _ := tokens.Scan()
		negations++
		if next != token.NOT {
			negations = 0
		}
		switch next {
		case token.EOF:
			return parser.ParseExpr(text)
		case token.LPAREN:
			depth++
		case token.RPAREN:
			depth--
			if depth < 0 {
				return nil, errRuleSyntax
			}
		case token.IDENT, token.STRING, token.COMMA, token.LAND, token.LOR, token.NOT, token.SEMICOLON:
		default:
			return nil, errRuleSyntax
		}
	}
	return nil, errRuleTooLarge
}

// read reports whether an expression, or its negation, matches only the hosts that it names.
func (r *traefikRule) read(expression ast.Expr, negated bool) (bounded bool, err error) {
	switch e := expression.(type) {
	case *ast.ParenExpr:
		return r.read(e.X, negated)
	case *ast.UnaryExpr:
		return r.read(e.X, !negated)
	case *ast.BinaryExpr:
		left, leftErr := r.read(e.X, negated)
		if leftErr != nil {
			return false, leftErr
		}
		right, err := r.read(e.Y, negated)
		if (e.Op == token.LAND) != negated { // Both sides must match, so either can bound it.
			return left || right, err
		}
		return left && right, err
	case *ast.CallExpr:
		return r.readMatcher(e, negated)
	default:
		return false, errRuleSyntax
	}
}

// readMatcher takes a name in any case. Traefik knows four spellings, and drops a rule
// that has another.
func (r *traefikRule) readMatcher(call *ast.CallExpr, negated bool) (bounded bool, err error) {
	matcher, isName := call.Fun.(*ast.Ident)
	values, err := valuesOf(call)
	if !isName || err != nil {
		return false, errRuleSyntax
	}
	switch name := strings.ToLower(matcher.Name); {
	case name == "hostregexp", name == "hostsniregexp":
		r.hasRegexp = r.hasRegexp || !negated
		return !negated, nil
	case isHostMatcher(name):
		named := slices.DeleteFunc(slices.Clone(values), func(host string) bool { return host == "*" || strings.TrimSpace(host) == "" })
		for _, host := range named {
			if negated {
				r.negated = append(r.negated, anyDepth(host))
			} else {
				r.matched = append(r.matched, anyDepth(host))
			}
		}
		return !negated && len(named) == len(values) && len(named) > 0, nil
	default:
		return false, nil
	}
}

func isHostMatcher(name string) bool {
	return slices.Contains([]string{"host", "hostheader", "hostsni"}, strings.ToLower(name))
}

func valuesOf(call *ast.CallExpr) ([]string, error) {
	values := make([]string, len(call.Args))
	for i, argument := range call.Args {
		literal, isLiteral := argument.(*ast.BasicLit)
		if !isLiteral {
			return nil, errRuleSyntax
		}
		var err error
		if values[i], err = strconv.Unquote(literal.Value); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func anyDepth(host string) string {
	if strings.HasPrefix(host, "**.") {
		return host[1:]
	}
	return host
}

// These find what external-dns takes for a host matcher, and for a value in it.
var (
	quotedMatcher = regexp.MustCompile("Host(?:SNI|Header)?\\s*\\(\\s*(`.*?`)\\s*\\)")
	quotedValue   = regexp.MustCompile("`([^,`]+)`")
)

func (r *traefikRule) findQuoted(text string) {
	known := sets.New(r.matched...).Insert(r.negated...).Insert("*")
	for _, matcher := range quotedMatcher.FindAllStringSubmatch(text, -1) {
		for _, value := range quotedValue.FindAllStringSubmatch(matcher[1], -1) {
			if host := anyDepth(value[1]); !known.Has(host) {
				r.quoted = append(r.quoted, host)
				known.Insert(host)
			}
		}
	}
}
