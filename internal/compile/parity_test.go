package compile_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// outcome is what an instance comes to: each active node's data or spec, or the
// names of a collection, and the status.
type outcome struct{ instance, objects, status string }

func checkParity(t *testing.T, composition string, outcomes ...outcome) {
	t.Helper()
	for _, want := range outcomes {
		d := onBothTargets(t, sketch.Arguments(t, composition), sketch.Instance(t, want.instance))
		got := map[string]any{}
		for id, objects := range d.children() {
			names := []any{}
			for _, object := range objects {
				name, _ := expr.Keys("metadata", "name").Get(object)
				names = append(names, name)
			}
			if got[id] = names; !d.preview.Objects[id].Collection {
				if got[id] = objects[0]["data"]; got[id] == nil {
					got[id] = objects[0]["spec"]
				}
			}
		}
		sketch.WantTree(t, got, want.objects)
		if want.status != "" {
			sketch.WantTree(t, d.status(t), want.status)
		}
	}
}

func TestConditionsCollectionsAndOmission(t *testing.T) {
	checkParity(t, `
schema: {wanted: "boolean | default=false", zones: '[]string | default=["a","b"]', note: string}
resources:
	base: {include_when: ["${schema.spec.wanted}"], template: {<<ConfigMap base>>, data: {k: v}}}
	reader: {template: {<<ConfigMap reader>>, data: {from: "${base.data.k}"}}}
	never: {include_when: ["${false}"], template: {<<ConfigMap never>>}}
	grid:
		for_each: [{zone: "${schema.spec.zones}"}, {index: "${lists.range(2)}"}]
		template: {<<ConfigMap ${zone}-${string(index)}>>}
	sum: {template: {<<ConfigMap sum>>, data: {count: "${string(size(grid))}", note: "${has(schema.spec.note) ? schema.spec.note : omit()}"}}}
status: {from: "${reader.data.from}", deep: {a.b: "${sum.data.count}", list: ["${sum.metadata.name}"]}, fixed: 1}`,
		outcome{`spec: {zones: []}`, `{grid: [], sum: {count: "0"}}`, `{deep: {a.b: "0", list: [sum]}, fixed: 1}`},
		outcome{`spec: {wanted: true, note: hi}`, `{base: {k: v}, reader: {from: v}, grid: [a-0, a-1, b-0, b-1], sum: {count: "4", note: hi}}`,
			`{from: v, deep: {a.b: "4", list: [sum]}, fixed: 1}`})
}

func TestInputsAreNeverEvaluated(t *testing.T) {
	checkParity(t, `
inputs:
	script: {value: "echo ${HOME} ${PORT:-80} '}' \"${"}
	settings: {value: {size: 9007199254740993, ratio: 0.5, tags: [x, z]}}
	image: {artifact: {outputs: [ref]}}
resources:
	a: {template: {<<ConfigMap a>>, data: {whole: "${inputs.script}", joined: "$${inputs.script}${schema.metadata.name}", size: "${string(size(inputs.script))}"}}}
	b: {template: {<<Widget b>>, spec: {all: "${inputs.settings}", next: "${inputs.settings.size + 1}", image: "${inputs.image.ref}"}}}
	c: {for_each: [{tag: "${inputs.settings.tags}"}], template: {<<ConfigMap ${tag}>>}}`,
		outcome{instance: `artifacts: {image: {ref: "r@${x}"}}`, objects: `{
			a: {whole: "echo ${HOME} ${PORT:-80} '}' \"${", joined: "$echo ${HOME} ${PORT:-80} '}' \"${shop", size: "32"},
			b: {all: {size: 9007199254740993, ratio: 0.5, tags: [x, z]}, next: 9007199254740994, image: "r@${x}"}, c: [x, z]}`})
}

func TestATextWithManyLiteralOpenings(t *testing.T) {
	text := strconv.Quote(strings.Repeat("${panel} ", 2000))
	checkParity(t, `{inputs: {text: {value: `+text+`}}, resources: {a: {template: {<<ConfigMap a>>, data: {k: "${inputs.text}"}}}}}`,
		outcome{objects: `{a: {k: ` + text + `}}`})
}

const database = `{
	types: {Port: {number: "integer | required=true", protocol: "string | default=TCP"}},
	schema: {size: "integer | default=1", ratio: "float | default=0.5", note: string, ports: "[]Port", byName: "map[string]Port", cache: {mode: "string | default=lru", note: string}},
	resources: {main: {template: {<<Widget ${schema.metadata.name}>>, spec: {
		size: "${schema.spec.size}", twice: "${schema.spec.ratio * 2.5}", mode: "${schema.spec.cache.mode}",
		note: "${has(schema.spec.note) ? schema.spec.note : 'none'}", cacheNote: "${schema.spec.cache.?note.orValue('none')}",
		ports: "${schema.spec.?ports.orValue([]).map(p, p.protocol)}", web: "${has(schema.spec.byName) ? schema.spec.byName.web.protocol : 'none'}"}}}},
	status: {name: "${main.metadata.name}", size: "${schema.spec.size}"}}`

func TestNestedDefaults(t *testing.T) {
	const (
		outer = `types: {Port: {number: "integer | required=true", protocol: string}},
			schema: {size: integer, note: string, ports: "[]Port | default=[]", byName: 'map[string]Port | default={"web":{"number":1}}', cache: {mode: string, note: string}}`
		defaults = `size: 1, twice: 1.25, mode: lru, note: none, cacheNote: none`
	)
	with := func(spec string) string {
		return `{` + outer + `, resources: {myDb: {composition: ` + database + `, spec: ` + spec + `}}, status: {db: "${myDb.status}"}}`
	}
	t.Run("no spec", func(t *testing.T) {
		checkParity(t, with("null"), outcome{"", `{myDbMain: {` + defaults + `, ports: [], web: none}}`, `{db: {name: shop-my-db, size: 1}}`})
	})
	t.Run("literals", func(t *testing.T) {
		checkParity(t, with(`{ratio: 2, ports: [{number: 1}, {number: 2, protocol: UDP}], byName: {web: {number: 1}}, cache: {note: c}}`),
			outcome{objects: `{myDbMain: {size: 1, twice: 5, mode: lru, note: none, cacheNote: c, ports: [TCP, UDP], web: TCP}}`})
	})
	t.Run("fields passed through", func(t *testing.T) {
		checkParity(t, with(`{size: "${schema.spec.size}", note: "${schema.spec.note}", ports: "${schema.spec.ports}", byName: "${schema.spec.byName}", cache: "${schema.spec.cache}"}`),
			outcome{"", `{myDbMain: {` + defaults + `, ports: [], web: TCP}}`, `{db: {name: shop-my-db, size: 1}}`},
			outcome{`spec: {size: 3, note: hi, ports: [{number: 1}, {number: 2, protocol: UDP}], cache: {note: c}}`,
				`{myDbMain: {size: 3, twice: 1.25, mode: lru, note: hi, cacheNote: c, ports: [TCP, UDP], web: TCP}}`, `{db: {name: shop-my-db, size: 3}}`})
	})
	t.Run("whole spec", func(t *testing.T) {
		checkParity(t, with(`"${schema.spec}"`),
			outcome{objects: `{myDbMain: {` + defaults + `, ports: [], web: TCP}}`},
			outcome{instance: `spec: {note: hi, cache: {mode: fifo}}`, objects: `{myDbMain: {size: 1, twice: 1.25, mode: fifo, note: hi, cacheNote: none, ports: [], web: TCP}}`})
	})
	t.Run("optional collections passed through", func(t *testing.T) {
		checkParity(t, `{types: {Port: {number: integer}}, schema: {ports: "[]Port", byName: "map[string]Port"},
			resources: {db: {composition: `+database+`, spec: {ports: "${schema.spec.ports}", byName: "${schema.spec.byName}"}}}}`,
			outcome{objects: `{dbMain: {` + defaults + `, ports: [], web: none}}`},
			outcome{instance: `spec: {ports: [{number: 1}], byName: {web: {number: 1}}}`, objects: `{dbMain: {` + defaults + `, ports: [TCP], web: TCP}}`})
	})
	t.Run("optional selections", func(t *testing.T) {
		checkParity(t, with(`{size: "${schema.spec.?size}", note: "${schema.spec.cache.?note}"}`),
			outcome{instance: `spec: {cache: {}}`, objects: `{myDbMain: {` + defaults + `, ports: [], web: none}}`},
			outcome{instance: `spec: {size: 2, cache: {note: hi}}`, objects: `{myDbMain: {size: 2, twice: 1.25, mode: lru, note: hi, cacheNote: none, ports: [], web: none}}`})
	})
	t.Run("objects read whole", func(t *testing.T) {
		const whole = `{types: {Limits: {cpu: string, memory: "string | default=1Gi"}}, schema: {labels: {a: string, b: string}, limits: 'Limits | default={"cpu":"1"}', tls: {host: string}},
			resources: {w: {template: {<<Widget w>>, spec: {labels: "${schema.spec.labels}", limits: "${schema.spec.limits}", tls: "${has(schema.spec.tls)}"}}}}}`
		checkParity(t, `{schema: {a: string, limits: {cpu: string}, tls: {host: string}},
			resources: {x: {composition: `+whole+`, spec: {labels: {a: "${schema.spec.a}", b: fixed}, limits: "${schema.spec.limits}", tls: "${schema.spec.tls}"}}}}`,
			outcome{objects: `{xW: {labels: {b: fixed}, limits: {cpu: "1", memory: 1Gi}, tls: false}}`},
			outcome{instance: `spec: {a: set, limits: {}, tls: {}}`, objects: `{xW: {labels: {a: set, b: fixed}, limits: {memory: 1Gi}, tls: true}}`})
	})
	t.Run("two deep", func(t *testing.T) {
		checkParity(t, `{schema: {size: integer, note: string}, status: {name: "${tier.status.name}"}, resources: {tier: {spec: {size: "${schema.spec.size}", note: "${schema.spec.note}"}, composition: {
			schema: {size: integer, note: string}, status: {name: "${db.status.name}"},
			resources: {db: {composition: `+database+`, spec: {size: "${schema.spec.size}", note: "${schema.spec.note}"}}}}}}}`,
			outcome{"", `{tierDbMain: {` + defaults + `, ports: [], web: none}}`, `{name: shop-tier-db}`},
			outcome{instance: `spec: {size: 4, note: hi}`, objects: `{tierDbMain: {size: 4, twice: 1.25, mode: lru, note: hi, cacheNote: none, ports: [], web: none}}`})
	})
}

func TestNestedConditionsAndIterators(t *testing.T) {
	checkParity(t, `
schema: {wanted: "boolean | default=true", pool: {extra: boolean, names: "[]string"}}
resources:
	config: {template: {<<ConfigMap outer>>, data: {k: outer}}}
	pool:
		include_when: ["${schema.spec.wanted}"]
		spec: {options: "${schema.spec.pool}", from: "${config.data.k}"}
		composition:
			schema: {from: string, options: {extra: "boolean | default=false", names: '[]string | default=["one"]'}}
			resources:
				config: {include_when: ["${schema.spec.options.extra}"], template: {<<ConfigMap inner>>, data: {k: "${['x'].map(config, config + schema.spec.from)[0]}"}}}
				members: {for_each: [{name: "${schema.spec.options.names}"}], ready_when: ["${each.metadata.name != ''}"], template: {<<ConfigMap ${schema.metadata.name}-${name}>>}}
			status: {port: "5432"}
	user: {template: {<<ConfigMap user>>, data: {port: "${pool.status.port}"}}}
status: {port: "${pool.status.port}"}`,
		outcome{"", `{config: {k: outer}, poolMembers: [shop-pool-one], user: {port: "5432"}}`, `{port: "5432"}`},
		outcome{`spec: {pool: {extra: true, names: [a, b]}}`, `{config: {k: outer}, poolConfig: {k: xouter}, poolMembers: [shop-pool-a, shop-pool-b], user: {port: "5432"}}`, ""},
		outcome{`spec: {wanted: false}`, `{config: {k: outer}}`, `{}`})
}

func TestOneNestedCompositionReadsAnother(t *testing.T) {
	checkParity(t, `resources:
	a: {spec: {text: "${b.status.text}!"}, composition: &echo {schema: {text: string}, status: {text: "${out.data.text}"},
		resources: {out: {template: {<<ConfigMap ${schema.metadata.name}>>, data: {text: "${schema.spec.text}"}}}}}}
	b: {spec: {text: hi}, composition: *echo}`, outcome{objects: `{aOut: {text: hi!}, bOut: {text: hi}}`})
}

func TestAnAspectThatReadsAnInactiveEntryIsInactiveWithIt(t *testing.T) {
	checkParity(t, `
schema: {wanted: boolean}
aspects: [{where: {id: user}, override: {data: {merge: {port: "${db.status.port}"}}}}]
resources:
	db: {include_when: ["${schema.spec.wanted}"], composition: {status: {port: "5432"}}}
	user: {template: {<<ConfigMap user>>}}`,
		outcome{instance: `spec: {wanted: true}`, objects: `{user: {port: "5432"}}`}, outcome{instance: `spec: {wanted: false}`, objects: `{}`})
}

func TestANodeMayBeCalledInputs(t *testing.T) {
	checkParity(t, `{resources: {inputs: {template: {<<ConfigMap a>>, data: {k: v}}}, b: {template: {<<ConfigMap b>>, data: {k: "${string(has(inputs.data))}"}}}},
		status: {k: "${inputs.data.k}"}}`, outcome{"", `{inputs: {k: v}, b: {k: "true"}}`, `{k: v}`})
}

func TestAStatusFieldMayNameAnInactiveNodeThatItDoesNotRead(t *testing.T) {
	checkParity(t, `
schema: {public: boolean}
resources:
	inside: {template: {<<ConfigMap inside>>, data: {host: a}}}
	outside: {include_when: ["${schema.spec.public}"], template: {<<ConfigMap outside>>, data: {host: b}}}
	proxy: {include_when: ["${schema.spec.?public}"], composition: {status: {port: "443"}}}
status:
	host: "${schema.spec.public ? outside.data.host : inside.data.host}"
	port: "${schema.spec.public ? proxy.status.port : '80'}"
	guarded: "${outside.?data.host.orValue('none')}"
	proxy: ${proxy.status}`,
		outcome{`spec: {public: false}`, `{inside: {host: a}}`, `{host: a, port: "80"}`},
		outcome{`spec: {public: true}`, `{inside: {host: a}, outside: {host: b}}`, `{host: b, port: "443", guarded: b, proxy: {port: "443"}}`})
}
