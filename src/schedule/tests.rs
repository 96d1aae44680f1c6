use std::time::Duration;

use super::*;
use crate::budget::{Budget, Stop};

/// Jobs that need so much work each, or for ever. Those with `parts` lead a plan of their own.
#[derive(Default)]
struct Chores {
    done: Vec<usize>,
    /// How many must be done before the rest are no longer wanted.
    enough: usize,
}

#[derive(Clone)]
struct Chore {
    number: usize,
    work: u64,
    parts: Vec<Chore>,
}

impl Plan for Chores {
    type Ticket = Chore;
    type Job = Chore;
    type News = usize;

    fn prepare(&mut self, ticket: &Chore) -> Option<Chore> {
        self.is_wanted(ticket).then(|| ticket.clone())
    }

    fn hear(&mut self, number: usize, _: &mut Agenda<Chore>) {
        self.done.push(number);
    }

    fn may_run_alone(&self, _: &Chore) -> bool {
        true
    }

    fn is_wanted(&self, _: &Chore) -> bool {
        self.done.len() < self.enough
    }
}

fn work_through(
    chores: Vec<Chore>,
    enough: usize,
    jobs: usize,
    budget: &Budget,
) -> (Vec<usize>, Result<(), Stop>) {
    let mut plan = Chores { enough, ..Chores::default() };
    let pace = Pace { jobs, lanes: jobs, quantum: 200_000 };
    let outcome =
        run(&mut plan, chores.into_iter().collect(), pace, budget, |chore, budget, tell| {
            work_through(chore.parts, usize::MAX, jobs, budget).0.into_iter().for_each(&mut *tell);
            if (0..chore.work / 1000).all(|_| budget.spend(1000).is_ok()) && budget.poll().is_ok() {
                tell(chore.number);
            }
        });
    (plan.done, outcome)
}

fn chore(number: usize, work: u64) -> Chore {
    Chore { number, work, parts: Vec::new() }
}

#[test]
fn easy_jobs_end_behind_more_endless_ones_than_may_run() {
    for jobs in [1, 3] {
        let chores = (0..60).map(|n| chore(n, if n < 50 { u64::MAX } else { 3_000_000 }));
        let (mut done, outcome) = work_through(chores.collect(), 10, jobs, &Budget::unlimited());
        done.sort_unstable();
        assert_eq!((done, outcome), ((50..60).collect(), Ok(())));
    }
}

#[test]
fn one_job_gives_one_order_and_one_count_of_work() {
    let run = || {
        let parts =
            |n: usize| (0..4).map(|k| chore(100 + 10 * n + k, 170_000 * (4 - k as u64))).collect();
        let chores =
            (0..6).map(|n| Chore { parts: parts(n), ..chore(n, 900_000 / (n as u64 + 1)) });
        let budget = Budget::unlimited();
        (work_through(chores.collect(), usize::MAX, 1, &budget), budget.spent())
    };
    let first = run();
    assert_eq!(first.0.0.len(), 30);
    assert!(first.1 > 12_000_000);
    (0..10).for_each(|_| assert_eq!(run(), first));
}

#[test]
fn limits_and_deadlines_bind_every_level() {
    let endless = || vec![Chore { parts: vec![chore(1, u64::MAX); 3], ..chore(0, u64::MAX) }; 3];
    for jobs in [1, 2] {
        let budget = Budget::unlimited();
        assert_eq!(
            budget.limited(5_000_000, || work_through(endless(), 1, jobs, &budget).1),
            Ok(None)
        );
        assert!(budget.spent() >= 5_000_000 && (jobs > 1 || budget.spent() < 5_500_000));
        let budget = Budget::with_timeout(Duration::from_millis(20));
        assert_eq!(work_through(endless(), 1, jobs, &budget), (vec![], Err(Stop::Timeout)));
    }
}

#[test]
fn urgent_work_gets_most_of_the_turns() {
    let budget = Budget::unlimited();
    let mut team = Team::new(1, &budget);
    let [(urgent, end), (other, rival)] = [(); 2].map(|()| team.enrol(1, true));
    let spend = |work: u64, budget: &Budget| (0..work / 1000).try_for_each(|_| budget.spend(1000));
    std::thread::scope(|scope| {
        scope.spawn(|| urgent.run(|own| _ = own.urgently(8, || spend(8_000_000, own))));
        scope.spawn(|| other.run(|own| _ = spend(u64::MAX, own)));
        while !end.has_ended() {
            team.wait().unwrap();
        }
        let work = rival.work().unwrap();
        team.cancel();
        while !team.has_ended() {
            team.wait().unwrap();
        }
        assert!((500_000..2_000_000).contains(&work), "{work}");
    });
}
