package chart

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// rendering is what a chart gives for one set of values.
type rendering struct {
	objects []object
	calls   *calls
}

// render gives the chart's objects and hooks. inputs holds the text of each input, by its key.
func (p *Package) render(request plan.ChartRequest, inputs map[string]string, generate generator) (*rendering, diag.List) {
	made := &calls{generate: generate, limiter: newLimiter(), results: map[string][]string{}}
	release := common.ReleaseOptions{Name: request.Release.Name, Namespace: request.Release.Namespace, Revision: 1, IsInstall: true}
	objects, problems := p.runEngine(request, release, inputs, made)
	if problems.HasErrors() {
		return nil, problems
	}
	if p.upgradeHooksMayDiffer() {
		release.IsInstall, release.IsUpgrade = false, true
		upgrade, found := p.runEngine(request, release, inputs, made)
		if found.Has(diag.LimitExceeded) {
			return nil, found
		}
		if index := slices.IndexFunc(found, func(d diag.Diagnostic) bool { return d.Severity == diag.SeverityError }); index >= 0 {
			problems.Add(diag.Warningf(diag.ChartHook, "the chart cannot be rendered as an upgrade, so its upgrade hooks are those that an install renders: %s", found[index].Message).
				At(found[index].Place).Fix("Check that no hook needs .Release.IsUpgrade, or correct the values."))
		} else {
			objects = withUpgradeHooks(objects, upgrade)
		}
	}
	return &rendering{objects, made}, problems
}

func (p *Package) runEngine(request plan.ChartRequest, release common.ReleaseOptions, inputs map[string]string, made *calls) ([]object, diag.List) {
	given, problems := mergeValues(request, inputs)
	if problems.HasErrors() {
		return nil, problems
	}
	loaded, err := p.load()
	if err == nil {
		err = chartutil.ProcessDependencies(loaded, given)
	}
	if err != nil {
		return nil, diag.List{diag.Errorf(diag.InvalidChart, "cannot process the chart's dependencies: %s", err).At(request.Place)}
	}
	crds, problems := readCRDs(loaded, request.Place)
	capabilities, found := capabilitiesOf(request, loaded, crds)
	problems.Add(found...)
	if problems.HasErrors() {
		return nil, problems
	}
	top, err := commonutil.ToRenderValuesWithSchemaValidation(loaded, given, release, capabilities, true)
	if err != nil {
		return nil, diag.List{diag.Errorf(diag.ChartValues, "%s", err).At(request.Values.Place.Or(request.Place))}
	}
	merged, _ := top.Table("Values") // Helm has just put it there.
	problems.Add(checkSchemas(loaded, merged, nil, request)...)
	if problems.HasErrors() {
		return nil, problems
	}
	sources := map[string]string{}
	p.instrumentAll(loaded, loaded.Name(), sources)
	functions := made.functions()
	maps.Copy(functions, repeatableFunctions)
	maps.Copy(functions, made.limiter.functions())
	if release.IsUpgrade {
		maps.Copy(functions, checksOfHooksOnly(made, sources))
	}
	texts, err := execute(loaded, top, functions, made.limiter)
	if err != nil {
		return nil, append(problems, templateError(err, made.limiter, sources, request.Place))
	}
	objects, found := readObjects(texts, request.Place)
	return append(crds, objects...), append(problems, found...)
}

// execute leaves lookup and getHostByName as they are without a cluster: they find nothing.
func execute(loaded *helmchart.Chart, top common.Values, functions template.FuncMap, limits *limiter) (map[string]string, error) {
	var texts map[string]string
	done := make(chan error, 1)
	go func() {
		var err error
		texts, err = engine.Engine{CustomTemplateFuncs: functions}.Render(loaded, top)
		done <- err
	}()
	select {
	case <-time.After(maxTime):
		return nil, limits.exceed("it takes more than %s", maxTime)
	case err := <-done:
		size := 0
		for _, text := range texts {
			size += len(text)
		}
		if size > maxOutput {
			return nil, limits.exceed("it renders more than %d MiB", maxOutput>>20)
		}
		return texts, err
	}
}

// templatePosition finds FILE:LINE, and the column after it, which instrument may have moved.
var templatePosition = regexp.MustCompile(`([^\s(:]+):(\d+)(?::\d+)?`)

// templateError places an error at the innermost template that it names.
func templateError(err error, limits *limiter, sources map[string]string, chart diag.Place) diag.Diagnostic {
	const longestMessage = 2000
	message, place := withoutInstrumentation(err.Error()), chart
	for _, match := range templatePosition.FindAllStringSubmatch(message, -1) {
		if _, isTemplate := sources[match[1]]; isTemplate {
			line, _ := strconv.Atoi(match[2])
			place = diag.Place{Argument: chart.Argument, File: match[1], Line: line}
		}
	}
	if lines := strings.Split(sources[place.File], "\n"); place.Line > 0 && place.Line <= len(lines) && sources[place.File] != "" {
		place.Source = strings.TrimRight(lines[place.Line-1], "\r")
	}
	if reason := limits.exceeded.Load(); reason != nil {
		return diag.Errorf(diag.LimitExceeded, "rendering the chart was stopped, as %s", *reason).At(place).Fix("Look for a loop or a size that the values have made too large.")
	}
	if len(message) > longestMessage {
		message = "..." + strings.ToValidUTF8(message[len(message)-longestMessage:], "")
	}
	return diag.Errorf(diag.ChartTemplate, "%s", message).At(place).Fix("Correct the values, or the template.")
}
