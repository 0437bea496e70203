package normalize

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/currency"
)

var (
	errNotNumber = errors.New("not a number")
	errNotMoney  = errors.New("not an amount of money")
)

// decimal is digits with a point among them, so that nothing is ever rounded.
type decimal struct{ whole, fraction string }

// shift multiplies by a power of ten.
func (d decimal) shift(power int) decimal {
	if power < 0 {
		whole := strings.Repeat("0", -power) + d.whole
		return decimal{whole[:len(whole)+power], whole[len(whole)+power:] + d.fraction}
	}
	fraction := d.fraction + strings.Repeat("0", max(power-len(d.fraction), 0))
	return decimal{d.whole + fraction[:power], fraction[power:]}
}

func (d decimal) format(negative bool) string {
	spelled := strings.TrimLeft(d.whole, "0")
	negative = negative && spelled+strings.Trim(d.fraction, "0") != ""
	if spelled == "" {
		spelled = "0"
	}
	if d.fraction != "" {
		spelled += "." + d.fraction
	}
	if negative {
		return "-" + spelled
	}
	return spelled
}

// quantity is a number as written.
type quantity struct {
	groups   []string // runs of digits
	marks    []byte   // between them
	power    int
	negative bool
	english  bool
}

// takeSign passes a plus or minus that touches what follows it.
func (q *quantity) takeSign(c *cursor) {
	if !q.negative && (c.take("minus") || c.at(1).gap == glued && !c.take("+") && c.take("-")) {
		q.negative = true
	}
}

// takeQuantity reads digits or words, and the scales after them.
func (p parser) takeQuantity(c *cursor, q *quantity, money bool) bool {
	if n, ok := takeNumberWords(c); ok {
		q.groups = []string{strconv.Itoa(n)}
		return true
	}
	if mark := c.at(0).text; mark == "." && c.at(1).kind == digits && c.at(1).gap == glued {
		q.groups = []string{"0"}
	} else if c.at(0).kind == digits {
		q.groups, *c = []string{c.at(0).text}, (*c)[1:]
	} else {
		return false
	}
	for {
		if next := c.at(0); next.kind == digits && next.gap == spaced && len(next.text) == 3 {
			q.marks, q.groups, *c = append(q.marks, ' '), append(q.groups, next.text), (*c)[1:]
		} else if after := c.at(1); len(next.text) == 1 && strings.Contains(".,'", next.text) && next.gap == glued && after.kind == digits && after.gap == glued {
			q.marks, q.groups, *c = append(q.marks, next.text[0]), append(q.groups, after.text), (*c)[2:]
		} else {
			break
		}
	}
	for range 2 { // as in "5 hundred thousand"
		s, ok := scales[c.at(0).text]
		// In most languages but English, a billion is a million million.
		if !ok || s.moneyOnly && !money || p.locale.foreign && s.english && s.power >= 9 {
			break
		}
		q.power, q.english, *c = q.power+s.power, q.english || s.english, (*c)[1:]
		if len(*c) > 1 {
			c.take(".")
		}
	}
	return true
}

// takeSmallNumber reads a number below a hundred in words.
func takeSmallNumber(c *cursor) (n int, ok bool) {
	if n, ok = smallNumbers[c.at(0).text]; !ok {
		if n = 10 * tens[c.at(0).text]; n == 0 {
			return 0, false
		}
		rest := (*c)[1:]
		rest.take("-")
		if ones := smallNumbers[rest.at(0).text]; 1 <= ones && ones <= 9 {
			n, *c = n+ones, rest
		}
	}
	*c = (*c)[1:]
	return n, true
}

// takeNumberWords reads a whole number such as "two hundred and fifty thousand".
func takeNumberWords(c *cursor) (total int, ok bool) {
	for lastPower := 99; ; {
		rest := *c
		if ok {
			rest.take("and")
		}
		n, found := takeSmallNumber(&rest)
		if !found && !ok && scales[rest.at(1).text].english && rest.take("a") {
			n, found = 1, true
		}
		if !found {
			return total, ok
		}
		if rest.take("hundred") {
			after := rest
			after.take("and")
			if n *= 100; after.at(0).kind == word {
				if more, found := takeSmallNumber(&after); found {
					n, rest = n+more, after
				}
			}
		}
		s := scales[rest.at(0).text]
		if s.moneyOnly || s.power < 3 {
			*c = rest
			return total + n, true
		}
		if s.power >= lastPower {
			return total, ok
		}
		for range s.power {
			n *= 10
		}
		total, ok, lastPower, *c = total+n, true, s.power, rest[1:]
	}
}

// readings returns what the digits may mean. Only a lone mark before three digits has two
// meanings, and decimalMark chooses between them if it is not zero.
func (q quantity) readings(decimalMark byte) (all []string) {
	add := func(whole []string, fraction string) {
		all = append(all, decimal{strings.Join(whole, ""), fraction}.shift(q.power).format(q.negative))
	}
	last := len(q.marks) - 1
	grouped := isGrouped(q.groups, q.marks)
	pointed := last >= 0 && (q.marks[last] == '.' || q.marks[last] == ',') &&
		isGrouped(q.groups[:last+1], q.marks[:last]) && !slices.Contains(q.marks[:last], q.marks[last])
	if grouped && pointed && decimalMark != 0 {
		pointed = q.marks[last] == decimalMark
		grouped = !pointed
	}
	if grouped {
		add(q.groups, "")
	}
	if pointed {
		add(q.groups[:last+1], q.groups[last+1])
	}
	return all
}

// isGrouped says whether runs of digits are one whole number: in threes, or as in India.
func isGrouped(groups []string, marks []byte) bool {
	if len(marks) == 0 {
		return true
	}
	if len(groups[0]) > 3 || groups[0][0] == '0' || len(groups[len(marks)]) != 3 {
		return false
	}
	for i, mark := range marks {
		size := len(groups[i+1])
		if mark != marks[0] || i < len(marks)-1 && (size != len(groups[1]) || size != 3 && (size != 2 || mark != ',')) {
			return false
		}
	}
	return true
}

func (p parser) decimalMark(q quantity) byte {
	if p.locale.decimal == 0 && q.english {
		return '.'
	}
	return p.locale.decimal
}

func (p parser) number(c cursor) (Value, error) {
	var q quantity
	if !p.exact {
		c.take(hedges...)
	}
	q.takeSign(&c)
	if !p.takeQuantity(&c, &q, false) {
		return Value{}, errNotNumber
	}
	if !p.exact {
		c.take("%", "percent", "per cent", "pct")
		c.take(".")
	}
	var readings []Value
	for _, number := range q.readings(p.decimalMark(q)) {
		readings = append(readings, Value{Number: number})
	}
	if len(c) > 0 || len(readings) == 0 {
		return Value{}, errNotNumber
	}
	return oneOf(readings, setLocale)
}

// takeCurrency narrows name by the currencies that come next. It returns
// false if two names disagree.
func (p parser) takeCurrency(c *cursor, name *currencyName) bool {
	for next := c.at(0); next.kind == word || next.kind == symbol; next = c.at(0) {
		var found currencyName
		if i := slices.IndexFunc(currencyNames, func(name currencyName) bool { return c.take(name.phrases...) }); i >= 0 {
			found = currencyNames[i]
		} else if unit, err := currency.ParseISO(next.text); err == nil && next.capitals {
			found, *c = named(unit.String()), (*c)[1:]
		} else {
			break
		}
		switch { // "$41.50 CAD" names its currency twice
		case name.codes == nil || len(found.codes) == 1 && len(name.codes) > 1 && slices.Contains(name.codes, found.codes[0]):
			*name = found
		case p.exact && len(name.codes) == len(found.codes) || !slices.Contains(found.codes, name.codes[0]):
			return false
		}
	}
	return true
}

func (p parser) money(c cursor) (Value, error) {
	var q quantity
	var name currencyName
	if !p.exact {
		c.take(hedges...)
	}
	q.takeSign(&c)
	ok := p.takeCurrency(&c, &name)
	q.takeSign(&c)
	if !ok || !p.takeQuantity(&c, &q, true) {
		return Value{}, errNotMoney
	}
	if mark := c.at(0).text; c.take(", - -", ", -", ". -") { // no cents
		p.locale.decimal = mark[0]
	}
	if c.take("cents", "cent", "¢") {
		q.power -= 2
	} else if name.codes == nil && c.take("pence", "p") {
		q.power, name = q.power-2, named("GBP")
	}
	c.take("d '", "de")
	ok = p.takeCurrency(&c, &name)
	if !p.exact {
		c.take("in cash", "cash", "only")
		c.take(".")
	}
	codes := p.codesOf(name)
	q.english = q.english || commaGroupers[codes[0]] > 0 && slices.Equal(q.marks, []byte{','})
	var readings []Value
	for _, amount := range q.readings(p.decimalMark(q)) {
		for _, code := range codes {
			readings = append(readings, Value{Amount: amount, Currency: code})
		}
	}
	if !ok || len(c) > 0 || len(readings) == 0 {
		return Value{}, errNotMoney
	}
	if len(codes) > 1 {
		return oneOf(readings, setLocale+", with its country")
	}
	return oneOf(readings, setLocale)
}

// codesOf returns the currencies that a name may mean here. No name gives one empty code.
func (p parser) codesOf(name currencyName) []string {
	switch {
	case name.codes == nil:
		return []string{""}
	case slices.Contains(name.codes, p.locale.currency):
		return []string{p.locale.currency}
	case name.usual:
		return name.codes[:1]
	}
	return name.codes
}
