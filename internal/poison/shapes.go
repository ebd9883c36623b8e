package poison

import (
	"strings"
	"sync"

	"github.com/kubequirks/kubequirks/internal/decode"
)

const (
	decimal   = `([0-9]+\.?[0-9]*|\.[0-9]+)`
	goUnits   = `ns|us|µs|μs|ms|s|m|h`
	anyUnit   = goUnits + `|d|w|hrs?|wks?|(nano|micro|milli|sec|min|hour|day|week)[a-z]*`
	dateClock = `^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}`
	anyOffset = `[+-][0-9]{2}:[0-9]{2}`
	offset    = `[+-]([01][0-9]|2[0-3]):[0-5][0-9]`
)

var durationShapes = sync.OnceValue(func() []shape {
	return []shape{
		like(Overflow, `^[+-]?(`+decimal+`(`+goUnits+`))+$`),
		like(Days, `^[+-]?(`+decimal+`(`+goUnits+`|d|w))+$`),
		like(UpperCase, `(?i)^[+-]?(`+decimal+`(`+goUnits+`|d|w))+$`),
		like(NoUnit, `^[+-]?`+decimal+`$`),
		like(ISO8601, `^P(T?`+decimal+`[YMWDHS])+$`),
		like(SpelledOut, `(?i)^[+-]?(`+decimal+` ?(`+anyUnit+`) ?)+$`),
		// The server looks for one number with a unit, and skips the rest.
		like(Junk, `(?i)[0-9]\s*(`+anyUnit+`)`),
	}
})

var quantityShapes = sync.OnceValue(func() []shape {
	return []shape{
		like(BadExponent, `^[+-]?`+decimal+`[eE][+-]?`+decimal+`$`),
		like(WrongUnit, `^[+-]?`+decimal+` ?[A-Za-z%]+$`),
	}
})

var timeShapes = sync.OnceValue(func() []shape {
	return []shape{
		like(NoZone, `^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2})?)?$`),
		like(LowerCase, `^.{10}t..:..:..(\.[0-9]+)?([Zz]|`+anyOffset+`)$|`+dateClock+`(\.[0-9]+)?z$`),
		like(Malformed, dateClock+`(\.[0-9]+)?(Z|`+offset+`)$`), // a day or an hour that does not exist
		like(BadOffset, dateClock+`(\.[0-9]+)?`+anyOffset+`$`),
		// The server takes any character for the decimal point, and skips all after a second T.
		like(Junk, dateClock+`(.[0-9]+)?([Zz]|`+anyOffset+`)([Tt]|$)`),
	}
})

var unsignedShapes = sync.OnceValue(func() []shape {
	return []shape{
		like(Negative, `^-[0-9]+$`),
		like(Overflow, `^-?([0-9]+|[0-9.]+e\+[0-9]+)$`),
		like(Fraction, `^-?[0-9]+(\.[0-9]+|(\.[0-9]+)?e-[0-9]+)$`),
	}
})

func integerShapes(t decode.Type) []shape {
	if strings.HasPrefix(string(t), "uint") {
		return unsignedShapes()
	}
	return unsignedShapes()[1:]
}
