package plugin

import (
	"fmt"
	"strings"

	"poolkeeper.dev/poolkeeper/internal/preview"
)

// commentLimit leaves room below the 65,536 characters that GitHub takes in a comment.
const commentLimit = 60_000

// Mentions, references, emoji and links are found after rendering, so only a zero-width space stops them.
var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "$", `\$`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "|", "&#124;",
	"@", "@&#8203;", "#", "#&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.",
)

// literal keeps text from being taken for Markdown or HTML. It must not start a line.
func literal(text string) string { return markdownEscaper.Replace(plain(text)) }

func planMarkdown(report preview.Report) string {
	var text strings.Builder
	text.WriteString("### Poolkeeper plan\n")
	for _, line := range conclusion(report) {
		fmt.Fprintf(&text, "\n%s\n", literal(line))
	}
	left := 0
	for _, object := range report.Objects {
		if !worthShowing(object) {
			continue
		}
		if section := objectMarkdown(object); text.Len()+len(section) <= commentLimit {
			text.WriteString(section)
		} else {
			left++
		}
	}
	if left > 0 {
		fmt.Fprintf(&text, "\n**%s did not fit in a comment.** The summary counts them, and `-o text` shows them.\n", counted(left, "more object"))
	}
	return text.String()
}

func objectMarkdown(object preview.Object) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n#### %s %s %s\n", object.Kind, literal(object.Namespace+"/"+object.Name), outcome(object))
	if len(object.Changes) > 0 {
		text.WriteString("\n| Field | Found | Wanted | Reaches |\n|---|---|---|---|\n")
	}
	for _, c := range object.Changes {
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", literal(c.Path), literal(shown(c.Found)), literal(shown(c.Wanted)), effectText(c.Effect))
	}
	if len(object.Calls) > 0 {
		text.WriteString("\n")
	}
	for i, call := range object.Calls {
		fmt.Fprintf(&text, "%d. %s%s\n", i+1, literal(callText(call)), aside(nodesText(call.Nodes)))
	}
	for _, r := range remarksOn(object) {
		fmt.Fprintf(&text, "\n**%s:** %s\n", r.label, literal(r.message))
	}
	return text.String()
}
