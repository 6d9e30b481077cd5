package main

import (
	"fmt"
	"io"
)

// rollRow is one line of the rolls' table. Its target applies to every roll.
type rollRow struct {
	measure, format string
	limit           float64
	value           func(*rollFigures) float64
}

func requestsPerBatch(measure string, kinds ...requestKind) rollRow {
	return rollRow{measure, "%.0f", none, func(f *rollFigures) float64 { return float64(f.traffic.sum(kinds...).requests) / float64(f.batches) }}
}

func dataPerBatch(measure string, kinds ...requestKind) rollRow {
	return rollRow{measure, "%.1f MiB", none, func(f *rollFigures) float64 { return mebibytes(f.traffic.sum(kinds...).bytes) / float64(f.batches) }}
}

var rollRows = []rollRow{
	{"Time from creation to Completed", "%.0f s", none, func(f *rollFigures) float64 { return f.took.Seconds() }},
	{"That time over the floor", "%.2f", 1.2, func(f *rollFigures) float64 { return f.took.Seconds() / f.floor.Seconds() }},
	requestsPerBatch("Reads per batch", reads...),
	requestsPerBatch("Of those, lists of nodes", nodeLists),
	requestsPerBatch("Of those, lists of one node's pods", podsOfNodes),
	requestsPerBatch("Of those, lists of the evicted workloads' pods", podsOfWorkloads),
	dataPerBatch("Data read per batch", reads...),
	dataPerBatch("Of that, the evicted workloads' pods", podsOfWorkloads),
	requestsPerBatch("Writes per batch", writes...),
	requestsPerBatch("Of those, evictions, refused ones included", evictions),
	{"Resident memory before the roll", "%.0f MiB", none, func(f *rollFigures) float64 { return f.beforeMiB }},
	{"Memory added at the peak", "%.0f MiB", 50, func(f *rollFigures) float64 { return f.addedMiB }},
	{"CPU time per batch", "%.1f s", none, func(f *rollFigures) float64 { return f.cpu.Seconds() / float64(f.batches) }},
}

func (r rollRow) cells(rolls []*rollFigures) []string {
	cells, met := []string{r.measure}, true
	for _, f := range rolls {
		cells, met = append(cells, fmt.Sprintf(r.format, r.value(f))), met && r.value(f) <= r.limit
	}
	var targets []string
	if r.limit != none {
		targets = append(targets, "at most "+fmt.Sprintf(r.format, r.limit))
	}
	return append(cells, verdict(targets, met)...)
}

func reportRolls(out io.Writer, s settings, rolls []*rollFigures) {
	head := []string{"Measure"}
	for _, f := range rolls {
		switch {
		case f.nodes == s.poolNodes:
			head = append(head, "The pool alone")
		case f.spread:
			head = append(head, fmt.Sprint(f.nodes, " nodes, Deployments spread over all"))
		default:
			head = append(head, fmt.Sprint(f.nodes, " nodes, Deployments kept to their pools"))
		}
	}
	printHead(out, head)
	for _, r := range rollRows {
		printRow(out, r.cells(rolls))
	}
	fmt.Fprintf(out, "\nMeasured on %s, shared by the manager, the control plane and the simulator. ", hardware())
	fmt.Fprintf(out, "The pool has %d nodes, and each node %d pods on average. ", s.poolNodes, podsPerNode)
	fmt.Fprintf(out, "The floor is %d batches × (%v s to add nodes + %v s for them to join + %v s of `deregistrationDelay` + %[2]v s to remove nodes) = %[5]v s.\n",
		rolls[0].batches, s.task.Seconds(), s.join.Seconds(), s.deregistration.Seconds(), rolls[0].floor.Seconds())
}
