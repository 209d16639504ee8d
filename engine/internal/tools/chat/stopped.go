package chat

import (
	"context"
	"encoding/json"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/control/operation"
	"belay/engine/internal/tool"
)

// stopTimeout is how long a stopped call gets to end, so that the model can be told how far it got.
const stopTimeout = 5 * time.Second

// afterStop corrects the reply to a call during which the turn was stopped. The gate reports a cancelled
// operation as ok, which a model would read as saying that the call was carried out.
func (m *model) afterStop(ctx context.Context, reply wire.Reply) wire.Reply {
	var head struct {
		OperationID string          `json:"operationId"`
		State       operation.State `json:"state"`
	}
	if reply.Failed || json.Unmarshal(reply.Head, &head) != nil || head.State == operation.Succeeded {
		return reply
	}
	op, err := m.caller.Operations.Get(head.OperationID)
	if err != nil {
		return reply // the call was no operation, and has ended
	}
	op.Wait(context.WithoutCancel(ctx), stopTimeout, false)
	result, _ := op.Report() // only how far it came matters
	state := result.Fields["state"]
	effect := result.Fields["effectState"]
	fields := tool.Fields{"operationId": op.ID, "state": state, "effectState": effect}
	if state == operation.Succeeded {
		return wire.NewReply(fields, nil)
	}
	how := "it may have done part of its work"
	if effect == tool.None {
		how = "nothing was done"
	}
	stopped := wire.NewReply(fields,
		fault.ControlRevoked.Errorf("the turn was stopped before this call finished; %s", how))
	stopped.Body = reply.Body
	return stopped
}
