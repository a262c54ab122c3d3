// Package download gets files over HTTP, up to a limit. Its errors never hold
// a URL, whose user information or query may be a credential.
package download

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
)

// ErrTooLarge means that a file is larger than the limit.
var ErrTooLarge = errors.New("it is larger than the limit")

// Get returns the body of a successful response.
func Get(client *http.Client, request *http.Request, limit int64) ([]byte, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)
	}
	return content, err
}

// WithoutURL drops the URL that the packages http and url put in their errors.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// Redacted returns a URL as a message may show it: without user information and query.
func Redacted(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

var query = regexp.MustCompile(`(https?://[^\s"?]*)\?[^\s"]*`)

// WithoutQueries takes the queries off the URLs in a message, for a library that quotes where a redirect led.
func WithoutQueries(message string) string { return query.ReplaceAllString(message, "$1") }
