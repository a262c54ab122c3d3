# Where two evaluators, or two ways of writing, could come to different results.
# One step of the test leaves `early` unset, and the other `late`.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: corners
spec:
  schema:
    apiVersion: v1alpha1
    kind: Corners
    spec:
      early: string
      late: string
      never: string
      ratio: float | default=0.1
      whole: float | default=2
      big: integer | default=9007199254740993
      zones: '[]string | default=["a","b"]'
      sizes: '[]integer | default=[1,2]'
      extra: map[string]string
      free: object
      lit: boolean | default=true
    status:
      early: ${schema.spec.?early}
      missing: ${optionals.data.nothing}
      emptyOptional: ${optionals.data.?nothing}
      guarded: ${optionals.data.?nothing.orValue("none")}
      ratio: ${gauge.spec.ratio}
      doubled: ${gauge.spec.whole * 2.0}
      due: ${gauge.spec.due}
      dueYear: ${gauge.spec.due.getFullYear()}
      grace: ${string(gauge.spec.due - timestamp("2030-01-01T00:00:00Z"))}
      aged: ${gauge.metadata.creationTimestamp > timestamp("2020-01-01T00:00:00Z")}
      defaulted: ${gauge.spec.defaulted}
      free: ${gauge.spec.free}
      holder: ${gauge.spec}
      untyped: ${dyn(gauge.spec.free)}
      cells: ${grid.map(cell, cell.metadata.name)}
      count: ${size(grid)}
      picked: ${picked.map(found, found.metadata.name)}
      unpicked: ${size(unpicked)}
      lamp:
        name: ${lamp.metadata.name}
        guarded: ${lamp.?metadata.?name.orValue("dark")}
        present: ${has(lamp.data)}
        follower: ${moth.data.follows}
      both: ${optionals.metadata.name}-${lamp.metadata.name}
      list:
        - ${gauge.metadata.name}
        - ${optionals.metadata.name}
      lamps:
        - ${lamp.metadata.name}
        - ${gauge.metadata.name}
  resources:
    - id: optionals
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: optionals
          labels:
            early: ${schema.spec.?early.orValue("")}
            never: ${schema.spec.?never}
          annotations:
            never: ${schema.spec.?never}
        data:
          early: ${schema.spec.?early}
          late: '${has(schema.spec.late) ? dyn(schema.spec.late) : null}'
          never: ${schema.spec.?never}
          empty: ""
          literal: ${"${HOME}"}
          ratio: ${string(schema.spec.ratio + 0.2)}
          whole: ${string(schema.spec.whole)}
          big: ${string(schema.spec.big)}
          json: '${json.marshal({"ratio": schema.spec.ratio, "whole": schema.spec.whole, "zones": schema.spec.zones})}'
    - id: omissions
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: omissions
          labels: ${schema.spec.?extra}
          annotations:
            early: '${has(schema.spec.early) ? schema.spec.early : omit()}'
        data:
          early: '${has(schema.spec.early) ? schema.spec.early : omit()}'
          late: '${has(schema.spec.late) ? schema.spec.late : omit()}'
    - id: runner
      template:
        apiVersion: v1
        kind: PodTemplate
        metadata:
          name: runner
        template:
          spec:
            hostname: ${schema.spec.?early}
            nodeSelector: ${schema.spec.?extra}
            containers:
              - name: main
                image: busybox
                args: [first, "${schema.spec.?early}", '${has(schema.spec.late) ? schema.spec.late : omit()}', last]
                env:
                  - name: EARLY
                    value: ${schema.spec.?early}
                  - '${has(schema.spec.late) ? {"name": "LATE", "value": schema.spec.late} : omit()}'
    - id: gauge
      template:
        apiVersion: parity.example.com/v1
        kind: Gauge
        metadata:
          name: gauge
        spec:
          ratio: ${schema.spec.ratio * 3.0}
          whole: ${schema.spec.whole}
          due: ${timestamp("2030-01-02T03:04:05.678+02:00") + duration(string(size(schema.spec.zones)) + "h")}
          note: ${schema.spec.?early}
          words: ${schema.spec.zones.filter(zone, zone != "a")}
          free:
            given: '${has(schema.spec.free) ? dyn(schema.spec.free) : omit()}'
            items: ["${schema.spec.?late}", "${schema.spec.whole}", 1.5, true]
            late: ${schema.spec.?late}
            zones: '${schema.spec.zones.map(zone, {"name": zone, "note": schema.spec.?late})}'
            unsigned: ${uint(size(schema.spec.zones))}
            span: ${duration("90m")}
            emptied:
              late: '${has(schema.spec.late) ? schema.spec.late : omit()}'
    - id: grid
      forEach:
        - zone: ${schema.spec.zones}
        - width: ${schema.spec.sizes}
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: cell-${zone}-${string(width)}
        data:
          area: ${string(width * width)}
    - id: picked
      externalRef:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          namespace: ${schema.metadata.namespace}
          selector:
            matchExpressions:
              - {key: zone, operator: In, values: "${schema.spec.zones}"}
    - id: unpicked
      externalRef:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          selector:
            matchLabels: {zone: nowhere}
    - id: summary
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: summary
        data:
          cells: ${grid.map(cell, cell.data.area).join(",")}
          picked: ${picked.map(found, found.data.word).join(",")}
          due: ${string(gauge.spec.due)}
          ratio: ${string(gauge.spec.ratio)}
          whole: ${string(gauge.spec.whole / 4.0)}
          defaulted: ${gauge.spec.defaulted}
          hasEarly: ${string(has(optionals.data.early))}
          early: ${optionals.metadata.labels.?early.orValue("absent")}
    - id: lamp
      includeWhen: ["${schema.spec.lit}"]
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: lamp
        data:
          state: lit
    - id: moth
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: moth
        data:
          follows: ${lamp.?data.?state.orValue("nothing")}
