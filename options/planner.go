package options

// DisabledRules names optimizer rules that a session does without.
var DisabledRules = declare("planner.disabled_rules", "", SessionScope, text,
	"Planner rules to switch off, separated by commas, or `all`. Answers stay the same.")
