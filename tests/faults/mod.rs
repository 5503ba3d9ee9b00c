//! The promises of delivery, under faults: numbered intents and streaming tasks flow while things
//! break, and at the end what was sent is compared with what arrived. `docs/reliability.md` has
//! the long runs.

mod recipient;
mod record;
mod reports;
mod rig;
mod sender;
mod socket;
mod task_sender;
mod worker;

use std::{
    collections::BTreeMap,
    env,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::BeamId;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use tokio::{sync::Notify, task::JoinSet, time::sleep};
use tokio_util::sync::CancellationToken;

use self::{
    recipient::{Recipient, Upset},
    record::Record,
    reports::Reports,
    rig::Rig,
    sender::Sender,
    task_sender::TaskSender,
    worker::{Channel, Worker},
};
use crate::support::{eventually, patiently};

const SHORT_RUN_FAULTS: u64 = 9;
const SOCKET_SENDERS: usize = 6;
const HTTP_SENDERS: usize = 2;
const MAIL_PATIENCE_SECONDS: u32 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    KillNode,
    CrashPostgres,
    CutPostgres,
    DropRecipient,
    StallRecipient,
    KillNats,
    FailOver,
    LockIntents,
    StepClock,
}

const FAULTS_OF_ONE_NODE: [Fault; 8] = {
    use Fault::*;
    [
        KillNode,
        CrashPostgres,
        CutPostgres,
        DropRecipient,
        StallRecipient,
        FailOver,
        LockIntents,
        StepClock,
    ]
};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn one_node_keeps_its_promises() {
    run(1, &FAULTS_OF_ONE_NODE).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn three_nodes_keep_their_promises() {
    run(3, &[&FAULTS_OF_ONE_NODE[..], &[Fault::KillNats]].concat()).await;
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

async fn run(nodes: usize, kinds: &[Fault]) {
    let seed = setting("BEAM_TEST_SEED", 1);
    let faults = setting("BEAM_TEST_FAULTS", SHORT_RUN_FAULTS);
    let intents = setting("BEAM_TEST_INTENTS", 3000);
    let mut rng = StdRng::seed_from_u64(seed);
    let mut rig = Rig::start(nodes).await;
    let (record, stop) = (Arc::new(Record::default()), CancellationToken::new());

    let (mut receiving, mut recipients) = (JoinSet::new(), Vec::new());
    // The rates are on, and each agent calls from an address of its own.
    let probe = rig.node(0).at_address(1).agent("probe").await;
    let poller = rig.node(0).at_address(2).agent("poller").await;
    let [ann, bob, pool] = rig.node(0).at_address(3).agents(["ann", "bob", "pool"]).await;
    for (agent, parameters) in [(&ann, ""), (&bob, ""), (&pool, "&shared=1"), (&pool, "&shared=1")]
    {
        let recipient = Recipient::new(agent, &rig.addresses, &record);
        receiving.spawn(recipient.clone().hold_socket(parameters));
        recipients.push(recipient);
    }
    receiving.spawn(Recipient::new(&poller, &rig.addresses, &record).poll());

    let (mut sending, everyone) = (JoinSet::new(), [ann, bob, pool, poller]);
    for number in 0..SOCKET_SENDERS + HTTP_SENDERS {
        let agent =
            rig.node(0).at_address(10 + number as u8).agent(&format!("sender{number}")).await;
        let sender = Sender::new(agent, &everyone, &rig.addresses, &record, rng.random());
        sending.spawn(sender.run(number < SOCKET_SENDERS, stop.clone()));
    }

    let (reports, give_up) = (Arc::new(Reports::default()), CancellationToken::new());
    let (workers, crashes) = start_workers(&rig, &reports, &mut receiving).await;
    let task_sender = TaskSender {
        agent: rig.node(0).at_address(4).agent("task-sender").await,
        addresses: rig.addresses.clone(),
        reports: reports.clone(),
        give_up: give_up.clone(),
    };
    let sending_tasks = tokio::spawn(task_sender.run(workers, stop.clone()));

    let mut plan: Vec<_> = kinds.iter().copied().cycle().take(faults as usize).collect();
    plan.shuffle(&mut rng);
    let mut recoveries: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for fault in plan {
        // Traffic must have recovered, so that each fault strikes in the middle of it.
        await_traffic(&record, intents.div_ceil(faults)).await;
        let (victim, lasts) =
            (rng.random_range(0..12), Duration::from_millis(rng.random_range(50..1500)));
        match fault {
            Fault::KillNode => rig.kill_node(victim % nodes, lasts).await,
            Fault::CrashPostgres => rig.crash_postgres().await,
            Fault::CutPostgres => rig.cut_postgres(victim % nodes, rng.random(), lasts).await,
            Fault::KillNats => rig.kill_nats(lasts).await,
            Fault::FailOver => rig.fail_over(),
            // Some outlast the nodes' patience with a lock, and some do not.
            Fault::LockIntents => rig.lock_intents(lasts * 4).await,
            Fault::StepClock => {
                let began = Instant::now();
                rig.step_clock(victim % nodes, &probe, lasts / 2).await;
                reports.clock_was_ahead(began..Instant::now());
            }
            Fault::DropRecipient => {
                recipients[victim % recipients.len()].upset(Upset::Drop);
                crashes.iter().for_each(|crash| crash.notify_one());
            }
            Fault::StallRecipient => {
                recipients[victim % recipients.len()].upset(Upset::Stall(lasts * 2))
            }
        }
        let ended = Instant::now();
        rig.await_service(&probe).await;
        recoveries.entry(fault).or_default().push(ended.elapsed());
    }
    await_traffic(&record, 100).await;
    stop.cancel();
    sending.join_all().await;
    let followers = sending_tasks.await.unwrap();
    // The task of a worker that has crashed may wait a minute for its next run.
    if faults <= SHORT_RUN_FAULTS {
        give_up.cancel();
    }
    drain(&rig).await;
    patiently("every follower has seen its end", followers.join_all()).await;
    assert!(receiving.try_join_next().is_none(), "a recipient has panicked");

    let (verdict, streamed) = (record.verdict(), reports.verdict());
    println!("{nodes} node(s), seed {seed}\n{verdict:#?}\n{streamed:#?}");
    check_recoveries(recoveries);
    assert!(
        verdict.mail_acknowledged > 0
            && verdict.live_answered > 0
            && streamed.tasks_answered > 0
            && streamed.reports_resent > 0
            && streamed.streams_resumed > 0,
        "nothing was put to the test"
    );
    assert_eq!(verdict.acknowledged_mail_lost, 0);
    assert_eq!(verdict.live_delivered_twice, 0);
    assert_eq!(verdict.results_to_the_wrong_sender, 0);
    assert_eq!(streamed.acknowledged_reports_lost, 0);
    assert_eq!(streamed.reports_doubled, 0);
    assert_eq!(streamed.reports_out_of_order_or_altered, 0);
}

/// A pool of two for each channel. Returns the pools, and what crashes one worker of each.
async fn start_workers(
    rig: &Rig,
    reports: &Arc<Reports>,
    running: &mut JoinSet<()>,
) -> (Vec<BeamId>, Vec<Arc<Notify>>) {
    let (mut pools, mut crashes) = (Vec::new(), Vec::new());
    for (host, name, channel) in [(5, "by-socket", Channel::Socket), (6, "by-rest", Channel::Rest)]
    {
        let (agent, crash) = (rig.node(0).at_address(host).agent(name).await, Arc::default());
        for _ in 0..2 {
            let worker = Worker::new(&agent, channel, &rig.addresses, reports);
            running.spawn(worker.work(Arc::clone(&crash)));
        }
        pools.push(agent.id().clone());
        crashes.push(crash);
    }
    (pools, crashes)
}

/// Prints how long after each kind of fault every node served again.
fn check_recoveries(recoveries: BTreeMap<Fault, Vec<Duration>>) {
    let mut longest = Duration::ZERO;
    for (fault, mut times) in recoveries {
        times.sort();
        let [least, median, most] = [0, times.len() / 2, times.len() - 1].map(|at| times[at]);
        println!(
            "{} × {fault:?}: served after {median:.1?} ({least:.1?} to {most:.1?})",
            times.len()
        );
        longest = longest.max(most);
    }
    // Beside the other tests, the machine may be too busy for the 15 seconds of a long run.
    assert!(longest.as_secs_f64() <= setting("BEAM_TEST_RECOVERY_SECONDS", 60) as f64);
}

/// Waits until this many more intents have been acknowledged or answered.
async fn await_traffic(record: &Record, count: u64) {
    let goal = record.successes() + count;
    while let so_far = record.successes()
        && so_far < goal
    {
        eventually("traffic flows", async || record.successes() > so_far).await;
    }
}

/// Waits for the mailboxes to empty by themselves. Mail may sit out its back-off, or its lease and
/// the time that workers get to return. Once it is due, only a lost wake-up can leave it lying.
async fn drain(rig: &Rig) {
    let mut patience = MAIL_PATIENCE_SECONDS;
    let mut before = i64::MAX;
    loop {
        let waiting = rig.database.number("SELECT count(*) FROM mail").await;
        if waiting == 0 {
            return;
        }
        let due = "SELECT count(*) FROM mail
            WHERE coalesce(held_until + interval '15 seconds', due_at) <= now()";
        let due = rig.database.number(due).await;
        patience = if due > 0 && waiting == before { patience - 1 } else { MAIL_PATIENCE_SECONDS };
        assert!(patience > 0, "{due} pieces of mail are due, and nothing delivers them");
        before = waiting;
        sleep(Duration::from_secs(1)).await;
    }
}
