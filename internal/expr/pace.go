package expr

import "context"

// StatementContext returns the context, or one that never ends. The Env may be nil.
func (e *Env) StatementContext() context.Context {
	if e == nil || e.Context == nil {
		return context.Background()
	}
	return e.Context
}

const (
	// maxText is the most bytes of text that a function makes at once.
	maxText = 1 << 30
	// PieceText is the most for a piece of several rows, and so is always allowed.
	PieceText = 4 << 20
)

// AllowsText reports whether a function may make so many bytes of text for the rows at hand. If not, it must fail.
func (e *Env) AllowsText(bytes int64) bool {
	switch {
	case bytes <= PieceText:
		return true
	case e == nil:
	case e.pace != nil && e.pace.piece > 1:
		e.pace.exceeded = true
		return false
	case e.MemoryLimit > 0 && bytes > e.MemoryLimit:
		return false
	}
	return bytes <= maxText
}

// Pace cuts batches into pieces for which no function makes much text. It serves one goroutine, and the zero Pace is ready.
type Pace struct {
	most, piece int // rows; most is 0 until a piece has proved too long
	exceeded    bool
}

// Env returns a copy of env for the programs that p paces.
func (p *Pace) Env(env *Env) *Env {
	if env == nil {
		return nil
	}
	paced := *env
	paced.pace = p
	return &paced
}

// Next has the first of so many rows evaluated, again with fewer if need be, and returns how many that were.
func (p *Pace) Next(rows int, evaluate func(rows int) error) (int, error) {
	for {
		if p.piece, p.exceeded = rows, false; p.most > 0 {
			p.most += p.most/32 + 1 // later values may be shorter
			p.piece = min(rows, p.most)
		}
		if err := evaluate(p.piece); err == nil || !p.exceeded {
			return p.piece, err
		}
		if p.most = p.piece / 4; p.most <= 1 {
			p.most, p.piece = 1, 1
			return 1, evaluate(1)
		}
	}
}
