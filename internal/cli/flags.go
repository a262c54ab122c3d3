package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// choice is a flag with a closed set of values.
type choice struct {
	value   *string
	allowed []string
}

func choiceOf(value *string, allowed ...string) *choice { return &choice{value, allowed} }

func (c *choice) String() string { return *c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of: %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// choices is a flag that takes several values of a closed set, repeated or between commas.
type choices struct{ values, allowed []string }

func (c *choices) String() string { return strings.Join(c.values, ",") }

func (c *choices) Type() string { return "strings" }

func (c *choices) Set(text string) error {
	for value := range strings.SplitSeq(text, ",") {
		if err := choiceOf(new(string), c.allowed...).Set(value); err != nil {
			return err
		}
		if !slices.Contains(c.values, value) {
			c.values = append(c.values, value)
		}
	}
	return nil
}

// nonEmpty is a flag whose text may not be empty, so that an unset shell variable is not taken for an absent flag.
type nonEmpty struct{ value *string }

func (n nonEmpty) String() string { return *n.value }
func (n nonEmpty) Type() string   { return "string" }

func (n nonEmpty) Set(value string) error {
	if value == "" {
		return errors.New("it is empty")
	}
	*n.value = value
	return nil
}

// singleFile is a flag that names one file. A second use is an error, and does not silently replace the first.
type singleFile struct{ value *string }

func (s singleFile) String() string { return *s.value }
func (s singleFile) Type() string   { return "FILE" }

func (s singleFile) Set(value string) error {
	if *s.value != "" {
		return fmt.Errorf("it takes one file, and has %q", *s.value)
	}
	return nonEmpty(s).Set(value)
}

// duration is a flag for a duration that is not negative. A bare number counts seconds.
type duration time.Duration

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return errors.New("give a duration such as 90s or 5m")
	}
	*d = duration(parsed)
	return nil
}
