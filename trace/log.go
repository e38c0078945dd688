package trace

import (
	"context"
	"log/slog"
	"time"
)

// Log returns a tracer that records each operation as it ends: metastore calls and polls at the level Debug,
// statements and commits at Info, and all but metastore calls at Warn if they fail. For a nil logger it returns nil.
func Log(logger *slog.Logger) Tracer {
	if logger == nil {
		return nil
	}
	return logTracer{logger}
}

type logTracer struct{ logger *slog.Logger }

func (l logTracer) Start(ctx context.Context, operation Operation) (context.Context, func(error)) {
	start := time.Now()
	return ctx, func(err error) {
		level := slog.LevelInfo
		if operation.Kind == MetastoreCall || operation.Kind == Poll && err == nil { // many calls fail by design, as when a name is found to be free
			level = slog.LevelDebug
		} else if err != nil {
			level = slog.LevelWarn
		}
		if !l.logger.Enabled(ctx, level) {
			return
		}
		attributes := []slog.Attr{slog.Duration("duration", time.Since(start))}
		if operation.Name != "" {
			attributes = append(attributes, slog.String("name", operation.Name))
		}
		if operation.Progress != nil {
			attributes = append(attributes, slog.Any("counters", operation.Progress()))
		}
		if err != nil {
			attributes = append(attributes, slog.Any("error", err))
		}
		l.logger.LogAttrs(ctx, level, string(operation.Kind), attributes...)
	}
}
