//! Contenders on one input: their outputs compared, then timed in turns.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use anyhow::{Error, Result};

use crate::{
    bench::Bench,
    clock::{Clock, median},
    limit::Traffic,
    output::{Output, compare},
    row::{RUST_ALLOC, RUST_LOOP, Row},
};

/// Criterion takes ten samples at least, so a call that is slower than this has only one turn.
const SLOW_NS: f64 = 40e6;

/// Which of a row's times a contender's is. Of several in one role, the fastest counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Ours,
    OursOneThread,
    OursOneCall,
    Rival(&'static str),
    Limit,
}

/// Makes this many calls, and gives the time that they took.
type Calls<'a> = Box<dyn FnMut(u64) -> Duration + Send + 'a>;

struct Entry {
    role: Role,
    contender: usize,
    /// The median of each turn.
    times: Vec<f64>,
}

/// Ours enters first, and every later output is compared with its output.
#[must_use]
pub(crate) struct Race<'a> {
    bench: &'a Bench<'a>,
    clock: Clock,
    contenders: Vec<Calls<'a>>,
    entries: Vec<Entry>,
    expected: Option<Vec<f64>>,
    tolerance: f64,
    inputs: usize,
    failure: Option<Error>,
}

impl Bench<'_> {
    pub(crate) fn race(&self) -> Race<'_> {
        Race {
            bench: self,
            clock: Clock::Criterion,
            contenders: Vec::new(),
            entries: Vec::new(),
            expected: None,
            tolerance: 0.0,
            inputs: 1,
            failure: None,
        }
    }
}

impl<'a> Race<'a> {
    /// Lets values differ by this much, where the order of float operations is free.
    pub(crate) fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Says that each call goes through this many inputs. Times are for one.
    pub(crate) fn inputs(self, inputs: usize) -> Self {
        Self { inputs, ..self }
    }

    /// Times with a plain clock for some milliseconds, where there are too many races for criterion.
    pub(crate) fn brief(self) -> Self {
        Self { clock: Clock::Brief, ..self }
    }

    /// Ours, reusing its output.
    pub(crate) fn ours_into<O: Output + Default + Send + 'a, E: Into<Error>>(
        self,
        call: impl FnMut(&mut O) -> Result<(), E> + Send + 'a,
    ) -> Self {
        self.reusing(Role::Ours, O::default(), call)
    }

    /// Ours, in one call. After `ours_into`, it is shown beside the allocating loop.
    pub(crate) fn ours<O: Output, E: Into<Error>>(
        self,
        mut call: impl FnMut() -> Result<O, E> + Send + 'a,
    ) -> Self {
        let role = if self.expected.is_none() { Role::Ours } else { Role::OursOneCall };
        let output = call().map_err(Into::into);
        self.enter(role, output, call)
    }

    /// A rival that reuses `out`.
    pub(crate) fn rival_into<O: Output + Send + 'a>(
        self,
        name: &'static str,
        out: O,
        mut call: impl FnMut(&mut O) + Send + 'a,
    ) -> Self {
        self.reusing(Role::Rival(name), out, move |out| {
            call(out);
            anyhow::Ok(())
        })
    }

    /// A rival that makes a new output in each call.
    pub(crate) fn rival<O: Output>(
        self,
        name: &'static str,
        mut call: impl FnMut() -> O + Send + 'a,
    ) -> Self {
        self.enter(Role::Rival(name), Ok(call()), call)
    }

    /// Two rivals from one plain loop: it fills a reused output, and a new one in each call.
    pub(crate) fn rust_loops<O: Output + Default + Send + 'a>(
        self,
        fill: impl Fn(&mut O) + Copy + Send + 'a,
    ) -> Self {
        self.rival_into(RUST_LOOP, O::default(), fill).rival(RUST_ALLOC, move || {
            let mut out = O::default();
            fill(&mut out);
            out
        })
    }

    /// The memory limit for this many bytes, at the best of one thread or all.
    pub(crate) fn limit(mut self, read: usize, written: usize) -> Self {
        let threads_can_help = read + written > 1 << 18;
        for threads in [1].into_iter().chain(threads_can_help.then(rayon::current_num_threads)) {
            let mut traffic = Traffic::new(read, written);
            self.add(Role::Limit, move || traffic.run(threads));
        }
        self
    }

    fn reusing<O: Output + Send + 'a, E: Into<Error>>(
        self,
        role: Role,
        mut out: O,
        mut call: impl FnMut(&mut O) -> Result<(), E> + Send + 'a,
    ) -> Self {
        // The second call is the one that finds a used output, as all timed calls do.
        let output = call(&mut out).and_then(|()| call(&mut out)).map(|()| out.numbers());
        self.enter(role, output.map_err(Into::into), move || call(black_box(&mut out)))
    }

    /// Any contender: `output` is what gets compared, and `call` what gets timed.
    pub(crate) fn enter<R>(
        mut self,
        role: Role,
        output: Result<impl Output>,
        call: impl FnMut() -> R + Send + 'a,
    ) -> Self {
        let agreement = output.and_then(|output| self.check(role, output.numbers()));
        self.failure = self.failure.or(agreement.err());
        self.add(role, call);
        self
    }

    fn check(&mut self, role: Role, numbers: Vec<f64>) -> Result<()> {
        let name = if let Role::Rival(name) = role { name } else { "our one-call form" };
        if let Some(expected) = &self.expected {
            return compare(name, &numbers, expected, self.tolerance);
        }
        self.bench.share("tolerance", [&self.tolerance])?;
        self.bench.share("expected", &*self.expected.insert(numbers))
    }

    fn add<R>(&mut self, role: Role, mut call: impl FnMut() -> R + Send + 'a) {
        if self.bench.options.only_ours && matches!(role, Role::Rival(_) | Role::Limit) {
            return;
        }
        let contender = self.contenders.len();
        let roles = [role].into_iter().chain((role == Role::Ours).then_some(Role::OursOneThread));
        self.entries.extend(roles.map(|role| Entry { role, contender, times: Vec::new() }));
        self.contenders.push(Box::new(move |calls| {
            let start = Instant::now();
            // The closure holds its inputs, so hiding it keeps work from leaving the loop.
            (0..calls).for_each(|_| _ = black_box(&black_box(&mut call)()));
            start.elapsed()
        }));
    }

    /// Times all contenders. They take turns, so that a slow spell of the machine hits them alike.
    pub(crate) fn run(mut self) -> Result<Row> {
        self.failure.take().map_or(Ok(()), Err)?;
        let options = self.bench.options;
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        for _ in 0..if options.test { 0 } else { options.rounds.unwrap_or(3) } {
            for entry in &mut self.entries {
                if entry.times.first().is_some_and(|&ns| ns > SLOW_NS) {
                    continue;
                }
                let contender = &mut self.contenders[entry.contender];
                let ns = self.clock.median_ns(
                    &self.bench.task.scratch,
                    &mut |calls| match entry.role {
                        Role::OursOneThread => one_thread.install(|| contender(calls)),
                        _ => contender(calls),
                    },
                )?;
                entry.times.push(ns);
            }
        }
        Ok(self.row())
    }

    fn row(&mut self) -> Row {
        let mut times = Vec::new();
        for Entry { role, times: turns, .. } in &mut self.entries {
            times.push((*role, median(turns) / self.inputs as f64));
        }
        let best =
            |role| times.iter().filter(|time| time.0 == role).map(|time| time.1).reduce(f64::min);
        let rival = |&(role, _): &(Role, f64)| match role {
            Role::Rival(name) => Some((name.to_owned(), best(role)?)),
            _ => None,
        };
        Row {
            ours_ns: best(Role::Ours).unwrap_or_default(),
            ours_one_thread_ns: best(Role::OursOneThread),
            one_call_ns: best(Role::OursOneCall),
            rivals: times.iter().filter_map(rival).collect(),
            limit_ns: best(Role::Limit),
            ..Row::default()
        }
    }
}
