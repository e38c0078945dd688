package function

import (
	"github.com/hivedriver/hive/internal/calendar"
	"github.com/hivedriver/hive/internal/decimal"
	"github.com/hivedriver/hive/internal/expr"
	"github.com/hivedriver/hive/types"
)

// addTime is + and - for all but two numbers.
func addTime(c call) (*expr.Expr, error) {
	isInterval, given := classes["INTERVAL"], typesOf(c.args)
	sign := types.Widen(1)
	if c.name == "-" {
		sign = sign.Neg()
	} else if t := c.args[0].Type; isInterval(t) && !isInterval(c.args[1].Type) || t.IsInteger() {
		c.args[0], c.args[1] = c.args[1], c.args[0]
	}
	a, b := c.args[0].Type, c.args[1].Type
	isTime := func(t types.Type) bool { return isDateOrTimestamp(t) || t.IsText() || t.Kind == types.KindVoid }
	isOperand := func(t types.Type) bool { return t.IsNumeric() || t.IsText() || t.Kind == types.KindVoid }
	sum := func(r *row) { r.setChecked(r.wide(0).Add(r.wide(1).Mul(sign)), true) }
	switch {
	case isInterval(a) && a.Kind == b.Kind, a.Kind == types.KindDate && b.IsInteger():
		return c.returning(a).rows(canFail, sum)
	case (isInterval(a) || isDateOrTimestamp(a)) && b.Kind == types.KindVoid:
		return expr.Null(a), nil
	case a.Kind == types.KindDate && b.Kind == types.KindIntervalYearMonth:
		return c.returning(a).rows(canFail, func(r *row) {
			setDate(r, addMonths(r.int(0), r.int(1)*int64(sign.Lo)))
		})
	case isTime(a) && b.Kind == types.KindIntervalYearMonth:
		c.args[0] = expr.Cast(c.args[0], types.Timestamp)
		return c.returning(types.Timestamp).rows(canFail, func(r *row) {
			r.setChecked(changeDay(r.wide(0), func(days int64) int64 { return addMonths(days, r.int(1)*int64(sign.Lo)) }), true)
		})
	case isTime(a) && b.Kind == types.KindIntervalDayTime:
		c.args[0] = expr.Cast(c.args[0], types.Timestamp)
		return c.returning(types.Timestamp).rows(canFail, sum)
	case c.name == "-" && isTime(a) && isTime(b) && (isDateOrTimestamp(a) || isDateOrTimestamp(b)):
		c.args[0], c.args[1] = expr.Cast(c.args[0], types.Timestamp), expr.Cast(c.args[1], types.Timestamp)
		return c.returning(types.IntervalDayTime).rows(plain, sum)
	case isOperand(a) && isOperand(b):
		return Call(c.name, expr.Cast(c.args[0], types.Double), expr.Cast(c.args[1], types.Double))
	}
	return c.invalid("cannot take %s", given)
}

// addMonths keeps the day of the month, or goes to the month's end if that comes first.
func addMonths(days, months int64) int64 {
	year, month, day := calendar.Date(days)
	months += int64(year)*12 + int64(month-1)
	if months < 0 {
		return types.MinDate - 1
	}
	year, month = int(months/12), int(months%12)+1
	return calendar.Days(year, month, min(day, calendar.DaysIn(year, month)))
}

// scaleInterval is * and / for an interval and a number.
func scaleInterval(c call) (*expr.Expr, error) {
	if c.args[1].Type.IsFloating() {
		c.args[1] = expr.Cast(c.args[1], types.Decimal(types.MaxPrecision, decimal.MaxNarrowDigits))
	}
	return c.returning(c.args[0].Type).rows(canFail, func(r *row) {
		if c.name == "*" {
			r.setChecked(decimal.Mul(r.wide(0), 0, r.wide(1), r.scale(1), 0))
		} else if r.nullUnless(decimal.Sign(r.wide(1)) != 0) {
			r.setChecked(decimal.Div(r.wide(0), 0, r.wide(1), r.scale(1), 0))
		}
	})
}
