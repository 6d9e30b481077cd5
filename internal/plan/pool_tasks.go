package plan

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/schedule"
)

// ImageTaskDue reports whether the pool's input should include the images on offer.
func ImageTaskDue(in PoolInput) bool {
	p := newPoolPlanner(in)
	_, due := p.sizing.Calendar.Due(p.records.TaskRuns, in.Now)
	return slices.ContainsFunc(due, func(run schedule.Run) bool { return run.Action == v1alpha1.TaskUpdateImage })
}

// runTasks moves the scheduled tasks on, one run at a time, and returns the write that a run needs.
func (p *poolPlanner) runTasks() []Step {
	calendar := p.sizing.Calendar
	recorded := p.records.TaskRuns
	runs, due := calendar.Due(recorded, p.Now)
	due = slices.DeleteFunc(due, func(run schedule.Run) bool { return p.pinsImage(run.Task) })
	// A run that has begun goes first, so that it is seen through.
	slices.SortStableFunc(due, func(a, b schedule.Run) int { return falseFirst(!runs.Begun(a), !runs.Begun(b)) })

	var steps []Step
	for _, run := range due {
		p.lookAgain(p.Poll)
		// One that ACK keeps refusing does not hold up the others.
		busy := p.taskRoll != nil || len(steps) > 0 && (run.Action == v1alpha1.TaskUpdateImage || !p.stuck(steps[0].Changes[0]))
		if !busy {
			steps = append(steps, p.advance(run, runs)...)
		}
	}
	p.records.TaskRuns = runs
	for _, task := range calendar.Tasks() {
		progress, next := runs[task.Name], task.Next(p.Now)
		if p.pinsImage(task) {
			p.block(v1alpha1.ReasonInvalidSchedule, "%s is refused, because UpdateImage would fight the declared scalingGroup.imageID. Remove one of them", task.Path)
		} else if !progress.Missed.Equal(recorded[task.Name].Missed) {
			p.tell(true, "TaskMissed", "The task %s, due %s, could not start within its deadline", task.Name, calendar.Local(progress.Missed))
		}
		p.lookAt(next)
		p.next.Schedule.Tasks = append(p.next.Schedule.Tasks, v1alpha1.ScheduledTaskStatus{
			Name: task.Name, LastRun: metav1.NewTime(progress.Ran), LastMissed: metav1.NewTime(progress.Missed), NextRun: metav1.NewTime(next),
		})
	}
	return steps
}

func (p *poolPlanner) pinsImage(task schedule.Task) bool {
	return task.Action == v1alpha1.TaskUpdateImage && ptr.Deref(p.spec.ScalingGroup.ImageID, "") != "" &&
		!fields.Ignored(p.Policy.IgnoreFields, fields.PathImageID)
}

// advance takes a run's next step. A run is done only once its roll is seen to exist, so a stop loses none.
func (p *poolPlanner) advance(run schedule.Run, runs schedule.Runs) []Step {
	made := OwnRoll(p.in.Pool, v1alpha1.TriggerSchedule, run.Name+run.At.UTC().Format(time.RFC3339), "The scheduled task "+run.Name)
	switch {
	case slices.ContainsFunc(p.queue, func(e roll.Entry) bool { return e.Roll.Name == made.Name }):
		runs.Done(run)
		return nil
	case p.paused || slices.ContainsFunc(p.queue, func(e roll.Entry) bool { return e.Wants() && e.Unfinished() }):
		return nil
	case !p.Fresh || p.status.Task != nil:
		p.readAfresh()
		return nil
	}
	if run.Action == v1alpha1.TaskUpdateImage {
		if p.in.ImagesTrouble != nil {
			p.reportImagesTrouble(run)
			return nil
		}
		if steps := p.imageSteps(run); len(steps) > 0 {
			runs.Begin(run)
			p.taskWrites = true
			return steps
		}
		if made.Spec.Scope = v1alpha1.RollScopeOutdated; !ptr.Deref(run.Roll, false) || len(p.targetsOf(made, roll.Progress{})) == 0 {
			runs.Done(run)
			return nil
		}
	}
	runs.Begin(run)
	p.taskRoll = made
	return nil
}

func (p *poolPlanner) reportImagesTrouble(run schedule.Run) {
	note := Explain(p.in.ImagesTrouble)
	report := p.block
	if p.in.ImagesTrouble.Passing() {
		report = p.watch
	}
	report(note.Reason, "The task %s cannot look up the newest image. %s", run.Name, note.Message)
}

// imageSteps come from a diff of their own, since the spec does not declare the image. A custom one has no successor.
func (p *poolPlanner) imageSteps(run schedule.Run) []Step {
	found := *p.in.Found
	imageType := cmp.Or(ptr.Deref(found.ScalingGroup.ImageType, ""), ptr.Deref(found.ScalingGroup.Platform, ""))
	i := slices.IndexFunc(p.in.Images, func(image wire.Image) bool { return image.ImageType == imageType })
	if fields.HasCustomImage(found) {
		return nil
	}
	if i < 0 {
		p.tell(true, "NoImageOffered", "The task %s found no image of the type %s for %s", run.Name, imageType, p.in.ControlPlane.CurrentVersion)
		return nil
	}
	var want fields.PoolWant
	want.Settings.ScalingGroup.ImageID = &p.in.Images[i].ImageID
	return p.writeSteps(fields.DiffPool(want, found).Changes, func(batch []fields.Change) []fields.Write {
		return fields.PoolWrites(want, p.ref(), found, batch)
	})
}
