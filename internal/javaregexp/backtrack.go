package javaregexp

import (
	"context"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hivedriver/hive/hiveerr"
)

// machine runs a program by backtracking. Unlike those of libraries, it stops when its context ends, and needs no timer.
type machine struct {
	source  string
	program *syntax.Prog
	groups  int // with the whole match
	steps   []step

	ctx         context.Context
	text        string
	previousEnd int
	// slots has the start and end of each group, and then where each group and step was last entered.
	slots []int
	trail []mark
	ticks int
	began time.Time
	err   error
}

// mark is a way that has yet to be tried or, if pc is negative, what slot ^pc held before.
type mark struct{ pc, at int }

const (
	maxTrail      = 1 << 22
	ticksPerCheck = 1 << 14
)

func (m *machine) each(ctx context.Context, text string, visit func(groups []int) bool) error {
	m.ctx, m.text, m.previousEnd, m.err = ctx, text, 0, nil
	for start := 0; m.find(start) && visit(m.slots[:2*m.groups]); {
		if start, m.previousEnd = m.slots[1], m.slots[1]; m.slots[0] == start {
			start += m.widthAt(start)
		}
	}
	return m.err
}

func (m *machine) widthAt(at int) int {
	_, width := utf8.DecodeRuneInString(m.text[at:])
	return max(width, 1)
}

func (m *machine) find(start int) bool {
	for i := range m.slots {
		m.slots[i] = -1
	}
	for m.trail, m.began = m.trail[:0], (time.Time{}); start <= len(m.text) && m.err == nil; start += m.widthAt(start) {
		if end, ok := m.run(m.program, start, -1); ok {
			m.slots[0], m.slots[1] = start, end
			return m.err == nil
		}
	}
	return false
}

// check sets m.err if the match has to stop.
func (m *machine) check() {
	if m.ticks = 0; m.began.IsZero() {
		m.began = time.Now()
	}
	switch {
	case m.ctx.Err() != nil:
		m.err = hiveerr.From(m.ctx.Err(), hiveerr.Canceled)
	case time.Since(m.began) > MaxBacktrack:
		m.err = hiveerr.New(hiveerr.Limit, "the regular expression %.200q takes more than %s on one value", m.source, MaxBacktrack)
	case len(m.trail) > maxTrail:
		m.err = hiveerr.New(hiveerr.Limit, "the regular expression %.200q repeats more than %d times on one value", m.source, maxTrail)
	}
}

func (m *machine) set(slot, value int) {
	m.trail, m.slots[slot] = append(m.trail, mark{^slot, m.slots[slot]}), value
}

// back undoes the trail as far as base, or as a way that has yet to be tried.
func (m *machine) back(base int) (way mark, found bool) {
	for len(m.trail) > base {
		if way, m.trail = m.trail[len(m.trail)-1], m.trail[:len(m.trail)-1]; way.pc >= 0 {
			return way, true
		}
		m.slots[^way.pc] = way.at
	}
	return way, false
}

// run returns where the first match that starts here ends. That must be at end, unless end is -1.
// The other ways to match are forgotten, but what the match has set can still be undone.
func (m *machine) run(program *syntax.Prog, at, end int) (int, bool) {
	for base, pc := len(m.trail), uint32(program.Start); m.err == nil; {
		if m.ticks++; m.ticks >= ticksPerCheck {
			m.check()
		}
		inst, ok := &program.Inst[pc], true
		switch pc = inst.Out; inst.Op {
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			r, width := utf8.DecodeRuneInString(m.text[at:])
			ok, at = width > 0 && inst.MatchRune(r), at+width
		case syntax.InstAlt:
			m.trail = append(m.trail, mark{int(inst.Arg), at})
		case syntax.InstEmptyWidth:
			ok = m.holds(syntax.EmptyOp(inst.Arg), at)
		case syntax.InstCapture:
			pc, at, ok = m.capture(program, inst, at)
		case syntax.InstFail:
			ok = false
		case syntax.InstMatch:
			if ok = end < 0 || at == end; ok {
				m.trail = m.trail[:base+len(slices.DeleteFunc(m.trail[base:], func(k mark) bool { return k.pc >= 0 }))]
				return at, true
			}
		}
		if !ok {
			way, found := m.back(base)
			if !found {
				break
			}
			pc, at = uint32(way.pc), way.at
		}
	}
	return at, false
}

// capture enters or leaves a group or a step.
func (m *machine) capture(program *syntax.Prog, inst *syntax.Inst, at int) (pc uint32, next int, ok bool) {
	number, leaves := int(inst.Arg/2), inst.Arg%2 == 1
	entered := 2*m.groups + number
	switch {
	case number >= m.groups && m.steps[number-m.groups].do != nil:
		if s := &m.steps[number-m.groups]; !leaves {
			next, ok = s.do(m, s, at)
			return inst.Out, next, ok
		}
	case !leaves:
		m.set(entered, at)
	case number < m.groups:
		m.set(2*number, m.slots[entered])
		m.set(2*number+1, at)
	case m.slots[entered] == at: // of the loop's two ways, take the one that does not lead back into its body
		loop := &program.Inst[inst.Out]
		if body := &program.Inst[loop.Out]; body.Op == syntax.InstCapture && body.Arg == inst.Arg-1 {
			return loop.Arg, at, true
		}
		return loop.Out, at, true
	}
	return inst.Out, at, true
}

func (m *machine) holds(condition syntax.EmptyOp, at int) bool {
	switch condition {
	case syntax.EmptyBeginText:
		return at == 0
	case syntax.EmptyEndText:
		return at == len(m.text)
	}
	before, _ := utf8.DecodeLastRuneInString(m.text[:at])
	after, _ := utf8.DecodeRuneInString(m.text[at:])
	return (isWordCharacter(before) != isWordCharacter(after)) == (condition == syntax.EmptyWordBoundary)
}

func isWordCharacter(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Nd, unicode.Mn)
}

func (m *machine) atomic(s *step, at int) (int, bool) { return m.run(s.program, at, -1) }

func (m *machine) atPreviousEnd(_ *step, at int) (int, bool) { return at, at == m.previousEnd }

func (m *machine) lookAhead(s *step, at int) (int, bool) {
	_, found := m.run(s.program, at, -1)
	return at, found != s.negated
}

func (m *machine) lookBehind(s *step, at int) (int, bool) {
	for start, characters := at, 0; characters <= s.width && m.err == nil; characters++ {
		if _, found := m.run(s.program, start, at); found {
			return at, !s.negated
		}
		_, width := utf8.DecodeLastRuneInString(m.text[:start])
		if start -= width; width == 0 {
			break
		}
	}
	return at, s.negated
}

func (m *machine) sameAsGroup(s *step, at int) (int, bool) {
	start, end := m.slots[2*s.group], m.slots[2*s.group+1]
	if start < 0 || end-start > len(m.text)-at {
		return at, false
	}
	m.ticks += (end - start) / 16
	group, here := m.text[start:end], m.text[at:at+end-start]
	return at + end - start, group == here || s.fold && strings.EqualFold(group, here)
}
