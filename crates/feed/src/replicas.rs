//! Several batches in flight, one on each instance of the model.
//!
//! The caller's samples and function stay on the caller's thread, which runs batches too.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, mpsc};
use std::{mem, thread};

use tensorfeed_collate::Batch;
use tensorfeed_dispatch::{Engine, Outputs};

use crate::FeedCause;
use crate::fields::Rows;
use crate::job::{Job, Setup, Task};
use crate::lane::{Lane, Replica};

/// The queue is topped up only between the caller's own batches, which vary in length.
const QUEUED_PER_REPLICA: usize = 3;

impl Job<'_> {
    pub(crate) fn share<'g>(
        &mut self,
        mut tasks: impl Iterator<Item = Task<'g>>,
        lane: &mut Lane<impl Engine>,
        replicas: &mut [Lane<Replica>],
    ) -> ControlFlow<()> {
        let (setup, most) = (self.setup, QUEUED_PER_REPLICA * replicas.len());
        let (queue, queued) = mpsc::channel::<(Task, Result<Rows, FeedCause>)>();
        let (finish, finished) = mpsc::channel();
        let queued = &Mutex::new(queued);
        // Leaving the closure in any way drops both channels, which ends the threads.
        thread::scope(move |scope| {
            for replica in replicas {
                let (finish, next) = (finish.clone(), || queued.lock().ok()?.recv().ok());
                scope.spawn(move || {
                    std::iter::from_fn(next).try_for_each(|(task, rows)| {
                        let run = AssertUnwindSafe(|| replica.run_owned(setup, &task, rows));
                        let outcome = catch_unwind(run);
                        finish.send((task, outcome)).ok()
                    })
                });
            }
            let mut in_flight = 0;
            loop {
                let own = tasks.next();
                for task in tasks.by_ref().take(most - in_flight) {
                    let rows = self
                        .read(&task)
                        .map(|()| mem::replace(&mut self.rows, Rows::new(&setup.sources)));
                    queue.send((task, rows)).expect("the queue outlives the scope");
                    in_flight += 1;
                }
                match &own {
                    Some(task) => self.run_task(lane, task)?,
                    None if in_flight == 0 => return ControlFlow::Continue(()),
                    None => {}
                }
                let awaited = finished.iter().take(usize::from(own.is_none()));
                for (task, outcome) in awaited.chain(finished.try_iter()) {
                    in_flight -= 1;
                    let attempt = match outcome.unwrap_or_else(|panic| resume_unwind(panic)) {
                        Ok((batch, outputs)) => self.hand_out(&task, &batch, &outputs),
                        Err(cause) => Err(cause.into()),
                    };
                    attempt.unwrap_or_else(|why| self.retry(lane, &task, why))?;
                }
            }
        })
    }
}

impl Lane<Replica> {
    /// Copies what it gives, so that the next batch can start before this one is read.
    fn run_owned(
        &mut self,
        setup: &Setup,
        task: &Task,
        rows: Result<Rows<'_>, FeedCause>,
    ) -> Result<(Batch, Outputs<'static>), FeedCause> {
        let (batch, outputs) = self.run(setup, &task.group.present, &rows?)?;
        Ok((batch.clone(), outputs.into_owned()?))
    }
}
