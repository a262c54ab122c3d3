package faultproxy

import (
	"math/rand/v2"
	"sync/atomic"
)

// Rule says which requests go wrong, and how.
type Rule struct {
	// Match picks the requests that the rule counts. Nil stands for all.
	Match Match
	// Skip lets that many of them pass first. With Times 1, the fault meets request Skip+1 alone.
	Skip int
	// Times ends the rule after that many faults. Zero stands for no end.
	Times int
	// Chance, if above zero, is the share of requests to take, drawn from Seed.
	Chance float64
	Seed   uint64

	Fault Fault
}

// Injection is a rule that is in force.
type Injection struct {
	rule   Rule
	random *rand.Rand
	seen   int
	hits   atomic.Int64
}

// Inject puts a rule in force until [Proxy.Reset]. Earlier rules have the first pick of a request.
func (p *Proxy) Inject(rule Rule) *Injection {
	p.mu.Lock()
	defer p.mu.Unlock()
	injection := &Injection{rule: rule, random: rand.New(rand.NewPCG(rule.Seed, 0))}
	p.rules = append(p.rules, injection)
	return injection
}

// Hits returns how many requests the rule has taken. A test whose fault never happened proves nothing.
func (i *Injection) Hits() int { return int(i.hits.Load()) }

func (i *Injection) takes(request Request) bool {
	if i.rule.Match != nil && !i.rule.Match(request) {
		return false
	}
	i.seen++
	exhausted := i.rule.Times > 0 && i.Hits() >= i.rule.Times
	if exhausted || i.seen <= i.rule.Skip || i.rule.Chance > 0 && i.random.Float64() >= i.rule.Chance {
		return false
	}
	i.hits.Add(1)
	return true
}
