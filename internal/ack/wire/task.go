package wire

// Task is the reply of DescribeTaskInfo.
type Task struct {
	TaskID       string    `json:"task_id"`
	State        string    `json:"state"`
	CurrentStage string    `json:"current_stage"`
	Error        TaskError `json:"error"`
	Updated      string    `json:"updated"`
}

// TaskError is why a task failed. Either field may be empty.
type TaskError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Succeeded reports whether the task ended well.
func (t Task) Succeeded() bool { return t.State == "success" || t.State == "succeeded" }

// Failed reports whether the task ended badly, under any of ACK's spellings.
func (t Task) Failed() bool {
	switch t.State {
	case "fail", "failed", "error", "canceled", "cancelled":
		return true
	}
	return false
}
