//! The one case runner, which campaigns, coverage, paths and mutation all use.
//!
//! It carries one fault-free run forward, and each case is a clone of that. So it holds three states
//! however many cases there are, and cases that come in the order of their starts cost it one
//! fault-free run between them.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::route::RouteTracer;
use super::workers::{self, OnResult, Transport, Work};
use crate::{Engine, Host, Registry, Result, Run, Time, Until};

/// What is to be done for each case. It is sent to every worker.
pub(crate) trait Task: Serialize + DeserializeOwned + Send + Sync {
    type Result: Serialize + DeserializeOwned + Send;

    /// Makes a run from which cases begin ready for the task.
    fn prepare(&self, _origin: &mut Run) -> Result<()> {
        Ok(())
    }

    fn run(&self, runner: &mut CaseRunner, number: usize) -> Self::Result;
}

pub(crate) struct CaseRunner {
    /// One host serves every case, so that translated code stays warm.
    host: Host<'static>,
    engine: Engine,
    /// The fault-free runs from which cases begin, each paused no later than the start of any.
    origins: Vec<Run>,
    /// One of those, with its number and the time at which it was asked to pause.
    carried: Option<(Run, usize, Time)>,
    /// It is made for the first case that shows a defect.
    tracer: Option<RouteTracer>,
}

impl CaseRunner {
    pub(super) fn new(engine: Engine, host: Host<'static>, origins: Vec<Run>) -> Self {
        Self { host, engine, origins, carried: None, tracer: None }
    }

    pub(crate) fn origin(&self, number: usize) -> &Run {
        &self.origins[number]
    }

    /// The fault-free run from `origin`, paused at the process time `start`.
    pub(crate) fn departure(&mut self, origin: usize, start: Time) -> Run {
        let usable =
            self.carried.take().filter(|&(_, number, paused)| number == origin && paused <= start);
        let mut run = usable.map_or_else(|| self.origins[origin].clone(), |(run, ..)| run);
        self.advance(&mut run, start);
        self.carried.insert((run, origin, start)).0.clone()
    }

    /// Carries `run` to this process time, or to its end if that comes first.
    pub(crate) fn advance(&mut self, run: &mut Run, time: Time) {
        run.advance(&mut self.host, Until::ProcessTime(time));
        run.system.settle_tally(&mut self.host);
    }

    pub(super) fn tracer(&mut self) -> Result<&mut RouteTracer> {
        match &mut self.tracer {
            Some(tracer) => Ok(tracer),
            none => Ok(none.insert(RouteTracer::new(self.origins[0].clone(), self.engine)?)),
        }
    }
}

/// The workers, and when they are to stop.
#[derive(Clone, Copy)]
pub(crate) struct WorkerPool<'a> {
    pub(crate) transport: Transport,
    pub(crate) registry: &'a Registry,
    pub(crate) engine: Engine,
    pub(crate) stop: &'a dyn Fn() -> bool,
}

impl<'a> WorkerPool<'a> {
    /// Calls `lead` with the workers that there are, unless this process is one of them. Then it does
    /// tasks of type `T` until the leader has finished, and gives `None`.
    pub(crate) fn lead<T: Task, R>(
        threads: usize,
        registry: &'a Registry,
        engine: Engine,
        stop: &'a dyn Fn() -> bool,
        lead: impl FnOnce(Self) -> Result<R>,
    ) -> Result<Option<R>> {
        workers::take_part::<TaskWorker<T>, R>(threads, registry, |transport| {
            lead(Self { transport, registry, engine, stop })
        })
    }

    /// Has the workers do `task` for each of `numbers`, with cases that begin from `origins`.
    pub(crate) fn share<T: Task>(
        &self,
        task: Arc<T>,
        origins: &[Run],
        numbers: Vec<usize>,
        on_result: &mut OnResult<'_, T::Result>,
    ) -> Result<()> {
        let origins =
            origins.iter().map(|run| run.to_bytes().map(Bytes::from)).collect::<Result<_, _>>()?;
        let plan = WorkOrder { task, origins, is_interpreted: self.engine == Engine::Interpreter };
        workers::coordinate::<TaskWorker<T>>(
            self.transport,
            self.registry,
            Arc::new(plan),
            numbers,
            self.stop,
            on_result,
        )
    }
}

#[derive(Serialize, Deserialize)]
struct WorkOrder<T> {
    task: Arc<T>,
    origins: Vec<Bytes>,
    is_interpreted: bool,
}

struct TaskWorker<T> {
    task: Arc<T>,
    runner: CaseRunner,
}

impl<T: Task> Work for TaskWorker<T> {
    type Plan = Arc<WorkOrder<T>>;
    type Result = T::Result;

    fn prepare(plan: Self::Plan, registry: &Registry) -> Result<Self> {
        let origins = plan.origins.iter().map(|state| {
            let mut run = Run::from_bytes(state, registry)?;
            plan.task.prepare(&mut run).map(|()| run)
        });
        let engine = if plan.is_interpreted { Engine::Interpreter } else { Engine::Auto };
        let runner =
            CaseRunner::new(engine, Host::quiet(engine)?, origins.collect::<Result<_, _>>()?);
        Ok(Self { task: plan.task.clone(), runner })
    }

    fn judge(&mut self, number: usize) -> T::Result {
        self.task.run(&mut self.runner, number)
    }
}
