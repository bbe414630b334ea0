package kinds

import "strings"

const tokenAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

// isChallenge reports whether path is that of one ACME HTTP-01 challenge. A token is base64url,
// so no proxy can take it for a regular expression or a way out of the folder.
func isChallenge(path string) bool {
	token, found := strings.CutPrefix(path, "/.well-known/acme-challenge/")
	return found && token != "" && strings.Trim(token, tokenAlphabet) == ""
}
