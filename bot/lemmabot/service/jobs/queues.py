"""The four queues, and who may go next on each.

`intake` and `jobs` keep one pull request's work in order. `proofs` and `model` share out the
machine. They are separate, so that no synthesis ever holds a slot that a proofs check needs.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from enum import StrEnum
from typing import Any

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, WorkflowHandleAsync, WorkflowStatus, error

UNFINISHED = ["ENQUEUED", "PENDING", "DELAYED"]
FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

# Work that this process enqueues or unblocks wakes the queue at once. Polling finds a peer's.
POLL_SECONDS = 0.25


class Queue(StrEnum):
    INTAKE = "intake"
    JOBS = "jobs"
    PROOFS = "proofs"
    MODEL = "model"


def register_queues(slots: int) -> None:
    for queue in Queue:
        limits: dict[str, Any] = {"partition_concurrency": 1}
        if queue in (Queue.PROOFS, Queue.MODEL):
            # Partitions are installations here. None may take a worker's last slot.
            limits = {
                "worker_concurrency": slots,
                "partition_worker_concurrency": max(1, slots - 1),
            }
        DBOS.register_queue(
            queue.value, polling_interval_sec=POLL_SECONDS, on_conflict="always_update", **limits
        )


async def enqueue(
    queue: Queue,
    partition: str,
    workflow_id: str,
    workflow: Callable[..., Coroutine[Any, Any, Any]],
    *arguments: object,
) -> WorkflowHandleAsync[Any]:
    with placed(queue, partition, workflow_id):
        return await DBOS.enqueue_workflow_async(queue.value, workflow, *arguments)


@contextlib.contextmanager
def placed(queue: Queue, partition: str, workflow_id: str) -> Iterator[None]:
    """Give the workflow enqueued inside its ID and partition. A stored ID is not run again."""
    with SetWorkflowID(workflow_id), SetEnqueueOptions(queue_partition_key=partition):
        yield
    _wake(queue)


def free_slot(queue: Queue) -> None:
    """Call as a workflow ends: its successor can start once DBOS has recorded the end."""
    if task := asyncio.current_task():
        task.add_done_callback(lambda _: _wake(queue))


def _wake(queue: Queue) -> None:
    # It fails in a process that leaves this queue to the workers, or is shutting down.
    with contextlib.suppress(error.DBOSException):
        DBOS.wake_queue(queue.value)


async def list_work(**filters: Any) -> list[WorkflowStatus]:
    """List workflows without loading their arguments and results."""
    return await DBOS.list_workflows_async(load_input=False, load_output=False, **filters)


async def is_empty() -> bool:
    return not await list_work(status=UNFINISHED, limit=1)


async def depths() -> dict[tuple[Queue, str], int]:
    """Count the workflows that are waiting, and those that are running, on each queue."""
    counts = Counter(
        (work.queue_name, "running" if work.status == "PENDING" else "waiting")
        for work in await list_work(status=UNFINISHED)
    )
    states = ("waiting", "running")
    return {(queue, state): counts[queue.value, state] for queue in Queue for state in states}
