package normalize

import (
	"errors"
	"fmt"
	"slices"
)

var errNotTime = errors.New("not a time")

// clock is a time of day as written.
type clock struct {
	hour, minute, second int
	fraction             string
	grain                string
	zone                 string // "Z", an offset or nothing
	halfNamed            bool   // by am or pm
	eitherHalf           bool   // the hour may be before noon or after
}

// readings gives a time in ISO 8601, or two if it does not say which half of the day it is in.
func (k clock) readings() []Value {
	all := []Value{k.at(k.hour)}
	if k.eitherHalf {
		all = append(all, k.at(k.hour+12))
	}
	return all
}

// during settles an hour by the part of the day beside it, as in "tonight at 10:30".
func (k clock) during(part int) clock {
	if part == 0 || k.halfNamed || k.hour < 1 || k.hour > 11 {
		return k
	}
	if k.eitherHalf = part == night && k.hour < 6; !k.eitherHalf && part != morning {
		k.hour += 12
	}
	return k
}

func (k clock) at(hour int) Value {
	iso := append(appendTwoDigits(nil, hour), ':')
	iso = appendTwoDigits(iso, k.minute)
	if k.grain == "second" {
		iso = append(appendTwoDigits(append(iso, ':'), k.second), k.fraction...)
	}
	return Value{ISO: string(append(iso, k.zone...)), Grain: k.grain}
}

func appendTwoDigits(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// cutClock finds a time among tokens, and returns the others. With bare, the tokens may be a
// time that nothing marks as one, such as "5" or "1430".
func (p parser) cutClock(tokens cursor, bare bool) (k clock, rest cursor, found bool) {
	for i, t := range tokens {
		if t.kind == symbol || i > 0 && tokens[i-1].text != "," && joinsDigits(tokens, i-1) {
			continue // within a date, or another time
		}
		after := tokens[i:]
		if k, marked, ok := p.takeClock(&after, i > 0 && tokens[i-1].text == "t"); ok && (marked || bare && i == 0 && len(after) == 0) {
			return k, slices.Concat(tokens[:i], after), true
		}
	}
	return clock{}, tokens, false
}

// takeClock reads a time and its zone. It is marked if it could be nothing but a time.
// afterT says that it follows the T of ISO 8601.
func (p parser) takeClock(c *cursor, afterT bool) (k clock, marked, ok bool) {
	first := c.at(0)
	k.grain = "hour"
	if c.take("noon", "midday", "midi", "12 noon", "12 : 00 noon", "12 . 00 noon") {
		k.hour, k.zone = 12, takeZone(c)
		return k, true, true
	}
	if c.take("midnight", "minuit", "mitternacht", "12 midnight", "12 : 00 midnight") {
		k.zone = takeZone(c)
		return k, true, true
	}
	early, ok := k.takeHour(c)
	if !ok {
		return k, false, false
	}
	marked = k.takeMinutes(c)
	twentyFour := c.take("uhr", "uur", "heures", "horas", "hrs", "hours", "h")
	if twentyFour && k.grain == "hour" && c.at(0).kind == digits && len(c.at(0).text) == 2 && c.at(0).gap != wide {
		k.minute, k.grain, *c = c.at(0).value(), "minute", (*c)[1:] // 15h30
	}
	marked = c.take("o ' clock", "oclock") || marked || twentyFour || first.kind == word && k.grain == "minute"
	half := takeHalf(c)
	switch k.halfNamed = half != 0; {
	case half == 0:
		// Two digits, as in 09:30 and 11:30, are how the 24-hour clock is written.
		k.eitherHalf = k.hour >= 1 && k.hour < 12 && !twentyFour && !p.locale.foreign &&
			(first.kind == word || first.text[0] != '0' && (k.hour < 10 || k.grain == "hour"))
	case k.hour > 12 && half == 'a' || k.hour == 0 && half == 'p':
		return k, false, false
	case half == 'a':
		marked, k.hour = true, k.hour%12
	default:
		marked, k.hour = true, k.hour%12+12
	}
	if early {
		k.hour = (k.hour + 23) % 24
	}
	// "09:00-11:00" is a range. Only a time as programs write it has such an offset.
	if c.at(0).text != "-" || k.grain == "second" || afterT || c.at(0).gap != glued && len(c.at(1).text) == 4 {
		k.zone = takeZone(c)
	}
	return k, marked, k.hour < 24 && k.minute < 60 && k.second < 60
}

// takeHour reads the hour, and with it the minutes of "1430" and "half past two". It returns
// whether the time lies before that hour.
func (k *clock) takeHour(c *cursor) (early, ok bool) {
	switch {
	case c.take("half past"):
		k.minute, k.grain = 30, "minute"
	case c.take("a quarter past", "quarter past"):
		k.minute, k.grain = 15, "minute"
	case c.take("a quarter to", "quarter to"):
		k.minute, k.grain, early = 45, "minute", true
	}
	t := c.at(0)
	if t.kind != digits {
		k.hour, ok = takeSmallNumber(c)
		return early, ok && k.hour >= 1 && k.hour <= 12
	}
	if k.hour, *c = t.value(), (*c)[1:]; len(t.text) > 2 {
		k.hour, k.minute, k.grain = k.hour/100, k.hour%100, "minute"
	}
	return early, len(t.text) <= 4 && k.hour < 24
}

// takeMinutes returns whether a colon marks them.
func (k *clock) takeMinutes(c *cursor) bool {
	if k.grain != "hour" {
		return false
	}
	var ok bool
	if k.minute, ok = c.takeDigits(":", 2); !ok {
		if k.minute, ok = c.takeDigits(".", 2); ok {
			k.grain = "minute"
		}
		return false
	}
	k.grain = "minute"
	if k.second, ok = c.takeDigits(":", 2); ok {
		k.grain = "second"
		fraction := c.at(1).text
		if _, ok := c.takeDigits(".", len(fraction)); ok {
			k.fraction = "." + fraction
		}
	}
	return true
}

// takeHalf returns 'a' before noon, 'p' after it, or zero.
func takeHalf(c *cursor) byte {
	switch {
	case c.take("am", "a . m .", "a . m", "in the morning"):
		return 'a'
	case c.take("pm", "p . m .", "p . m", "in the afternoon", "in the evening"):
		return 'p'
	}
	return 0
}

func takeZone(c *cursor) string {
	rest := *c
	bracketed := rest.take("(")
	zone, named := zones[rest.at(0).text]
	if named {
		rest = rest[1:]
		rest.take("time")
	}
	if zone == "Z" || !named {
		if offset, ok := takeOffset(&rest, named); ok {
			zone, named = offset, true
			if _, again := zones[rest.at(1).text]; again && rest.at(0).text == "(" && rest.at(2).text == ")" {
				rest = rest[3:] // as in a mail's "-0600 (CST)"
			}
		}
	}
	if !named || bracketed && !rest.take(")") {
		return ""
	}
	*c = rest
	return zone
}

// takeOffset reads "+0200" or "+02:00", and after "UTC" also "+2".
func takeOffset(c *cursor, short bool) (string, bool) {
	sign, number := c.at(0), c.at(1)
	if sign.text != "+" && sign.text != "-" || number.kind != digits || number.gap != glued {
		return "", false
	}
	rest, hours := (*c)[2:], number.value()
	minutes, hasColon := rest.takeDigits(":", 2)
	switch {
	case len(number.text) == 4 && !hasColon:
		hours, minutes = hours/100, hours%100
	case len(number.text) > 2 || !short && (len(number.text) < 2 || !hasColon && sign.text == "-"):
		return "", false
	}
	if hours > 14 || minutes%15 != 0 || minutes > 45 {
		return "", false
	}
	*c = rest
	return fmt.Sprintf("%s%02d:%02d", sign.text, hours, minutes), true
}

// joinsDigits says whether tokens[i] is a symbol that touches digits on both sides.
func joinsDigits(tokens cursor, i int) bool {
	mark, after := tokens.at(i), tokens.at(i+1)
	return i > 0 && mark.kind == symbol && mark.gap == glued && tokens[i-1].kind == digits && after.kind == digits && after.gap == glued
}
