package ack

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

const (
	redacted        = "[redacted]"
	maxMessageBytes = 1024
	// maxScrubBytes bounds the work spent on a message that will be cut anyway.
	maxScrubBytes = 8 * maxMessageBytes
	// fragmentBytes is the shortest piece of a secret that is recognised. Shorter ones would hit ordinary words.
	fragmentBytes = 12
	// minPartBytes keeps a script's "done" or a config's "true" from counting as secrets of their own.
	minPartBytes = 6
)

const sensitiveNames = `password|user_?data|security[_-]?token|oidc_?token|access_?key_?(?:id|secret)|external_?id`

var sensitiveKey = regexp.MustCompile(`(?i)(?:` + sensitiveNames + `|^config|^custom_?config|^envs|^registryMirrors)$`)

// scrubbers remove what looks secret, or differs between repeats of one failure, whatever the request held.
var scrubbers = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?is)(?:server )?(?:string ?to ?sign|canonical ?request).*`), ""},
	{regexp.MustCompile(`(?s)-----BEGIN .*?(?:-----END [^-]*-----|$)`), redacted},
	{regexp.MustCompile(`(?i)((?:` + sensitiveNames + `|signature|nonce|key-data|certificate-data)(?:\\?"\s*:\s*|=))(?:"(?:[^"\\]|\\.)*"?|[^\s,&}]+)`), "${1}" + redacted},
	{regexp.MustCompile(`\b(?:LTAI|STS\.)[A-Za-z0-9]{12,}|[A-Za-z0-9+/]{64,}=*`), redacted},
	{regexp.MustCompile(`(?i)[,;]? ?"?\b(?:request|trace)[ _-]?id"?\s*[:=]\s*"?(?:\[redacted\]|[\w-]+)"?`), ""},
	// Request ids are upper-case UUIDs; lower-case ones name keys and roles, and are worth keeping.
	{regexp.MustCompile(`\b[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}\b`), redacted},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z| ?[+-]\d\d:?\d\d)?`), "[time]"},
	{regexp.MustCompile(`\S+:\d+->`), ""},
}

// scrub makes text from the cloud fit for status: one bounded line of UTF-8 that is the same on every repeat.
func scrub(text string, secrets []string) string {
	if text == "" {
		return ""
	}
	// The margin lets a secret that straddles the cut be recognised.
	cut := len(text) > maxScrubBytes+fragmentBytes
	text = mask(text[:min(len(text), maxScrubBytes+fragmentBytes)], secrets)
	if cut {
		text = text[:max(len(text)-fragmentBytes, 0)]
	}
	for _, scrubber := range scrubbers {
		text = scrubber.pattern.ReplaceAllString(text, scrubber.with)
	}
	text = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(text) > maxMessageBytes {
		text = strings.ToValidUTF8(text[:maxMessageBytes-len("...")], "") + "..."
	}
	return text
}

// mask hides the secrets in text. Errors quote values cut short or escaped in ways that we cannot
// foresee, so any fragment of a long secret counts. A short one counts as a whole word.
func mask(text string, secrets []string) string {
	if len(secrets) == 0 {
		return text
	}
	fragments := map[string][]int{}
	for i := 0; i+fragmentBytes <= len(text); i++ {
		fragments[text[i:i+fragmentBytes]] = append(fragments[text[i:i+fragmentBytes]], i)
	}
	hidden := make([]bool, len(text))
	hide := func(start, length int) {
		for i := range length {
			hidden[start+i] = true
		}
	}
	for _, secret := range secrets {
		for i := 0; i+fragmentBytes <= len(secret); i++ {
			for _, start := range fragments[secret[i:i+fragmentBytes]] {
				hide(start, fragmentBytes)
			}
			delete(fragments, secret[i:i+fragmentBytes])
		}
		if secret != "" && len(secret) < fragmentBytes {
			for _, start := range occurrences(text, secret) {
				hide(start, len(secret))
			}
		}
	}
	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString(redacted)
		}
	}
	return masked.String()
}

// occurrences finds a short secret. A very short one must stand alone, or it would eat into ordinary words.
func occurrences(text, secret string) (starts []int) {
	inWord := func(i int) bool {
		return len(secret) < minPartBytes && i >= 0 && i < len(text) && unicode.In(rune(text[i]), unicode.Letter, unicode.Digit)
	}
	for from := 0; ; {
		offset := strings.Index(text[from:], secret)
		if offset < 0 {
			return starts
		}
		start := from + offset
		if !inWord(start-1) && !inWord(start+len(secret)) {
			starts = append(starts, start)
		}
		from = start + 1
	}
}

// secrets lists what the request held that must not come back in an error, in each form it may be quoted in.
func (ex *exchange) secrets() []string {
	values := []string{ex.keys.id, ex.keys.secret, ex.keys.token, ex.signature, ex.nonce}
	var body any
	if fields, isForm := ex.request.Body.(form); isForm {
		body = map[string]any(fields)
	} else {
		_ = json.Unmarshal(ex.json, &body) // we encoded it, or there is none
	}
	eachSensitive(body, false, func(value string) { values = append(append(values, value), parts(value)...) })

	forms := make([]string, 0, 3*len(values))
	for _, value := range values {
		quoted, _ := json.Marshal(value) // strings always encode
		forms = append(forms, value, string(quoted[1:len(quoted)-1]), url.QueryEscape(value))
	}
	return forms
}

// eachSensitive visits the strings at or below a sensitive key.
func eachSensitive(value any, sensitive bool, visit func(string)) {
	switch value := value.(type) {
	case string:
		if sensitive {
			visit(value)
		}
	case []any:
		for _, item := range value {
			eachSensitive(item, sensitive, visit)
		}
	case map[string]any:
		for key, item := range value {
			eachSensitive(item, sensitive || sensitiveKey.MatchString(key), visit)
		}
	}
}

// parts returns what is packed inside a value: the script in user data and its lines, or the strings of a config.
func parts(value string) (found []string) {
	add := func(part string) {
		if part = strings.TrimSpace(part); len(part) >= minPartBytes {
			found = append(found, part)
		}
	}
	if script, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "=\r\n")); err == nil {
		add(string(script))
		for line := range strings.Lines(string(script)) {
			add(line)
		}
	}
	var config any
	if json.Unmarshal([]byte(value), &config) == nil {
		eachSensitive(config, true, add)
	}
	return found
}
