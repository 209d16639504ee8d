package provider

import (
	"fmt"
	"strings"
	"unicode"

	"belay/engine/internal/integrations/chat/exchange"
)

// smallestContext is below the context of any model. A server that reports fewer tokens is not counting them all.
const smallestContext = 1000

// texts returns the text that a model has to read for a request.
func texts(r exchange.Request) []string {
	all := []string{r.System}
	for _, t := range r.Tools {
		all = append(all, t.Name, t.Description, string(t.Schema))
	}
	for _, m := range r.Messages {
		all = append(all, m.Text)
		for _, call := range m.Calls {
			all = append(all, call.Arguments, call.Result.Text)
		}
	}
	return all
}

// checkAllWasRead returns an error if a server has read far fewer tokens than the request has. Some servers
// drop what does not fit the model's context, and do not say so. A count below trustedFrom is ignored.
func checkAllWasRead(r exchange.Request, tokensRead, trustedFrom int64) error {
	var words, size int64
	for _, text := range texts(r) {
		size += int64(len(text))
		for range strings.FieldsFuncSeq(text, func(c rune) bool { return !unicode.In(c, unicode.L, unicode.M) }) {
			words++
		}
	}
	tooFew := tokensRead >= trustedFrom && tokensRead < words*2/3
	// A request that was cut fills the context exactly, and the size of a context is a multiple of 1,024.
	fillsContext := tokensRead > 0 && tokensRead%1024 == 0 && size > 5*tokensRead
	if !tooFew && !fillsContext {
		return nil
	}
	return fmt.Errorf("the server read only %d tokens of a request with %d bytes, so the model has not seen "+
		"all of it; give the model a larger context on the server (for Ollama, choose its format), or %s",
		tokensRead, size, contextFullAdvice)
}
