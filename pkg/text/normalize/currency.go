package normalize

import (
	"slices"
	"strings"

	"golang.org/x/text/currency"
)

// currencyName is a way to write a currency. If it is shared, the locale chooses among its codes.
type currencyName struct {
	phrases []string
	codes   []string
	usual   bool // the first code is meant, unless the locale's currency is among the others
	power   int  // of ten, for a name such as TEUR, which is a thousand euros
}

func named(code string, phrases ...string) currencyName {
	return currencyName{phrases: phrases, codes: []string{code}}
}

func dollars(code string, nations ...string) currencyName {
	name := named(code)
	for _, nation := range nations {
		for _, dollar := range dollarWords {
			name.phrases = append(name.phrases, nation+" "+dollar)
		}
	}
	return name
}

var (
	dollarWords = []string{"$", "dollars", "dollar", "dólares", "dólar", "dollari"}
	dollarCodes = []string{"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP", "UYU"}
	crownCodes  = []string{"SEK", "NOK", "DKK", "ISK"}
	rupeeCodes  = []string{"INR", "PKR", "LKR", "NPR"}

	// centCodes are the currencies whose hundredth is called a cent.
	centCodes = []string{"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "EUR", "ZAR"}
	centWords = strings.Fields("cents cent ct cts centimes céntimos centesimi")
)

// currencyNames has longer phrases before those that begin them. Any ISO 4217 code in capitals
// is read too.
var currencyNames = append([]currencyName{
	named("USD", "$ us"), named("CAD", "$ ca"), // as French Canada writes them
	{phrases: dollarWords, codes: dollarCodes, usual: true},
	named("EUR", "€", "euros", "euro", "eur"),
	named("GBP", "£", "pounds sterling", "british pounds", "sterling", "stg", "gbp"),
	{phrases: []string{"pounds", "pound"}, codes: []string{"GBP", "EGP"}, usual: true},
	dollars("USD", "us", "u . s .", "us -"), dollars("CAD", "c", "ca", "can", "cdn", "canadian"),
	dollars("AUD", "a", "au", "australian"),
	dollars("NZD", "nz", "new zealand"), dollars("HKD", "hk", "hong kong"),
	dollars("SGD", "s", "sg", "singapore"), dollars("TWD", "nt", "taiwan"),
	named("USD", "usd"), named("BRL", "r $", "reais"), named("MXN", "mx $", "mexican pesos"),
	named("CHF", "swiss francs", "franken", "sfr .", "sfr", "chf"), named("JPY", "yen", "円", "jp ¥"),
	named("CNY", "yuan", "renminbi", "rmb", "元", "cn ¥"),
	named("INR", "₹", "indian rupees", "inr"), named("KRW", "₩", "won", "원"),
	named("RUB", "₽", "roubles", "rubles", "руб"), named("UAH", "₴", "грн"),
	named("TRY", "₺", "tl"), named("ILS", "₪", "shekels", "nis"), named("THB", "฿", "baht"),
	named("VND", "₫", "đ"), named("NGN", "₦"), named("PHP", "₱"), named("MYR", "rm", "ringgit"),
	named("IDR", "rp .", "rp", "rupiah"), named("KES", "ksh"), named("PEN", "s / .", "s /", "soles"),
	named("PLN", "zł", "zl", "zloty", "zlotys"), named("CZK", "kč"), named("HUF", "forint", "forints", "ft"),
	named("RON", "lei"), named("ZAR", "rand", "r"),
	{phrases: []string{"¥"}, codes: []string{"JPY", "CNY"}},
	{phrases: []string{"kr .", "kr", "kroner", "kronor", "crowns"}, codes: crownCodes},
	{phrases: []string{"tkr"}, codes: crownCodes, power: 3},
	{phrases: []string{"mkr"}, codes: crownCodes, power: 6},
	{phrases: []string{"rs .", "rs", "rupees"}, codes: rupeeCodes},
	{phrases: []string{"pesos"}, codes: []string{"MXN", "ARS", "CLP", "COP", "PHP", "UYU"}},
	{phrases: []string{"francs", "fr ."}, codes: []string{"CHF", "XOF", "XAF"}},
	{phrases: []string{"t €", "k €"}, codes: []string{"EUR"}, power: 3},
}, scaledCodes()...)

// currenciesByFirstToken has the names with a phrase that begins with a token, in the order of currencyNames.
var currenciesByFirstToken = func() map[string][]*currencyName {
	names := map[string][]*currencyName{}
	for i := range currencyNames {
		for _, phrase := range currencyNames[i].phrases {
			first, _, _ := strings.Cut(phrase, " ")
			if !slices.Contains(names[first], &currencyNames[i]) {
				names[first] = append(names[first], &currencyNames[i])
			}
		}
	}
	return names
}()

// scaledCodes returns the names that European accounts have for thousands and millions, such as TEUR and MSEK.
func scaledCodes() (names []currencyName) {
	for code := range strings.FieldsSeq("EUR USD GBP CHF SEK NOK DKK PLN CZK") {
		small := strings.ToLower(code)
		thousands, millions := named(code, "t"+small, "k"+small), named(code, "m"+small)
		thousands.power, millions.power = 3, 6
		names = append(names, thousands, millions)
	}
	return names
}

// commaGroupers are currencies whose amounts are not written with a decimal comma.
var commaGroupers = numbered(1, "USD GBP AUD NZD SGD HKD TWD JPY CNY INR KRW")

// takeCurrency reads the names of currencies that come next, and keeps the most exact in name.
// It returns false if two names disagree.
func (p parser) takeCurrency(c *tokenList, name *currencyName) bool {
	for next := c.at(0); next.kind == word || next.kind == symbol; next = c.at(0) {
		if next.kind == word && c.at(1).text == "$" && c.at(1).gap != glued && (next.small || len(next.text) == 1) {
			break // "a $5 fee" and "send us $5" name no nation
		}
		var found currencyName
		names := currenciesByFirstToken[next.text]
		if i := slices.IndexFunc(names, func(name *currencyName) bool { return c.take(name.phrases...) }); i >= 0 {
			found = *names[i]
		} else if unit, err := currency.ParseISO(next.text); err == nil && next.capitals {
			found, *c = named(unit.String()), (*c)[1:]
		} else {
			break
		}
		// "$41.50 CAD" names its currency twice, and the second name is more exact.
		moreExact := len(found.codes) == 1 && len(name.codes) > 1 && slices.Contains(name.codes, found.codes[0])
		switch {
		case name.codes != nil && found.power != name.power:
			return false
		case name.codes == nil || moreExact:
			*name = found
		case p.exact && len(name.codes) == len(found.codes) || !slices.Contains(found.codes, name.codes[0]):
			return false
		}
	}
	return true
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
