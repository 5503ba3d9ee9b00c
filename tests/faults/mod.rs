//! The promises of delivery, under faults: numbered intents and streaming tasks flow while things
//! break, and at the end what was sent is compared with what arrived. `docs/reliability.md` has
//! the long runs.

mod drain;
mod network;
mod org;
mod plan;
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

use beam_protocol::AgentName;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use tokio::{sync::Notify, task::JoinSet};
use tokio_util::sync::CancellationToken;

use self::{
    network::{Network, Side},
    plan::Fault,
    recipient::{Recipient, Upset},
    record::Record,
    reports::Reports,
    rig::{Rig, interrupt},
    sender::Sender,
    task_sender::TaskSender,
    worker::{Channel, Worker},
};
use crate::support::{eventually, patiently};

const SHORT_RUN_FAULTS: u64 = 9;
const SOCKET_SENDERS: usize = 6;
const HTTP_SENDERS: usize = 2;
/// Of the tasks that go to another directory.
const CANCEL_SHARE: f64 = 0.2;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn one_node_keeps_its_promises() {
    run(Network::of_one(1).await, &plan::ONE_NODE).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn three_nodes_keep_their_promises() {
    let kinds = [&plan::ONE_NODE[..], &[(Fault::KillNats, Side::Recipients)]].concat();
    run(Network::of_one(3).await, &kinds).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn two_directories_keep_their_promises() {
    run(Network::of_two().await, &plan::TWO_DIRECTORIES).await;
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

async fn run(mut network: Network, kinds: &[(Fault, Side)]) {
    let seed = setting("BEAM_TEST_SEED", 1);
    let faults = setting("BEAM_TEST_FAULTS", SHORT_RUN_FAULTS);
    let intents = setting("BEAM_TEST_INTENTS", if network.federates() { 900 } else { 3000 });
    let mut rng = StdRng::seed_from_u64(seed);
    let (record, stop) = (Arc::new(Record::default()), CancellationToken::new());

    let (mut receiving, mut recipients) = (JoinSet::new(), Vec::new());
    let (near, far) = (network.rig(Side::Senders), network.rig(Side::Recipients));
    let (poller, ann, bob, pool) = tokio::join!(
        far.agent(2, "poller"),
        far.agent(3, "ann"),
        far.agent(3, "bob"),
        far.agent(3, "pool")
    );
    for (agent, parameters) in [(&ann, ""), (&bob, ""), (&pool, "&shared=1"), (&pool, "&shared=1")]
    {
        let recipient = Recipient::new(agent, &far.addresses, &record);
        receiving.spawn(recipient.clone().hold_socket(parameters));
        recipients.push(recipient);
    }
    receiving.spawn(Recipient::new(&poller, &far.addresses, &record).poll());

    let (mut sending, everyone) =
        (JoinSet::new(), [ann, bob, pool, poller].map(|it| far.name_of(&it)));
    for number in 0..SOCKET_SENDERS + HTTP_SENDERS {
        let agent = near.agent(10 + number as u8, &format!("sender{number}")).await;
        let sender = Sender::new(agent, &everyone, &near.addresses, &record, rng.random());
        sending.spawn(sender.run(number < SOCKET_SENDERS, stop.clone()));
    }

    let (reports, give_up) = (Arc::new(Reports::default()), CancellationToken::new());
    let (workers, crashes) = start_workers(far, &reports, &mut receiving).await;
    let task_sender = TaskSender {
        agent: near.agent(4, "task-sender").await,
        addresses: near.addresses.clone(),
        reports: reports.clone(),
        cancel_share: if network.federates() { CANCEL_SHARE } else { 0.0 },
        give_up: give_up.clone(),
    };
    let sending_tasks = tokio::spawn(task_sender.run(workers, stop.clone()));

    let mut plan: Vec<_> = kinds.iter().copied().cycle().take(faults as usize).collect();
    plan.shuffle(&mut rng);
    let mut recoveries: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (fault, side) in plan {
        // Traffic must have recovered, so that each fault strikes in the middle of it.
        await_traffic(&record, intents.div_ceil(faults)).await;
        let (victim, lasts) =
            (rng.random_range(0..12), Duration::from_millis(rng.random_range(50..1500)));
        let rig = network.rig(side);
        let node = victim % rig.node_count();
        match fault {
            Fault::KillNode => network.rig_mut(side).kill_node(node, lasts).await,
            Fault::CrashPostgres => rig.crash_postgres().await,
            Fault::CutPostgres => rig.cut_postgres(node, rng.random(), lasts).await,
            Fault::KillNats => network.rig_mut(side).kill_nats(lasts).await,
            Fault::FailOver => rig.fail_over(),
            // Some outlast the nodes' patience with a lock, and some do not.
            Fault::LockIntents => rig.lock_intents(lasts * 4).await,
            Fault::StepClock => {
                let began = Instant::now();
                rig.step_clock(node, network.probe(side), lasts / 2).await;
                reports.clock_was_ahead(began..Instant::now());
            }
            Fault::CutLink => interrupt(&network.links(victim), false, lasts * 2).await,
            // Some outlast the time that a request to a peer may take.
            Fault::FreezeLink => interrupt(&network.links(victim), true, lasts * 8).await,
            Fault::DropRecipient => {
                recipients[victim % recipients.len()].upset(Upset::Drop);
                crashes.iter().for_each(|crash| crash.notify_one());
            }
            Fault::StallRecipient => {
                recipients[victim % recipients.len()].upset(Upset::Stall(lasts * 2))
            }
        }
        let ended = Instant::now();
        network.await_service().await;
        recoveries.entry((fault, side)).or_default().push(ended.elapsed());
    }
    await_traffic(&record, 100).await;
    stop.cancel();
    sending.join_all().await;
    let followers = sending_tasks.await.unwrap();
    // The task of a worker that has crashed may wait a minute for its next run.
    if faults <= SHORT_RUN_FAULTS {
        give_up.cancel();
    }
    drain::drain(&network).await;
    patiently("every follower has seen its end", followers.join_all()).await;
    assert!(receiving.try_join_next().is_none(), "a recipient has panicked");

    let (verdict, streamed) = (record.verdict(), reports.verdict(network.federates()));
    println!("{network}, seed {seed}\n{verdict:#?}\n{streamed:#?}");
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
    assert_eq!(streamed.acknowledged_cancels_undone, 0);
    assert_eq!(streamed.acknowledged_reports_lost, 0);
    assert_eq!(streamed.reports_doubled, 0);
    assert_eq!(streamed.reports_out_of_order_or_altered, 0);
}

/// A pool of two for each channel. Returns the pools, and what crashes one worker of each.
async fn start_workers(
    rig: &Rig,
    reports: &Arc<Reports>,
    running: &mut JoinSet<()>,
) -> (Vec<AgentName>, Vec<Arc<Notify>>) {
    let (mut pools, mut crashes) = (Vec::new(), Vec::new());
    for (host, name, channel) in [(5, "by-socket", Channel::Socket), (6, "by-rest", Channel::Rest)]
    {
        let (agent, crash) = (rig.agent(host, name).await, Arc::default());
        for _ in 0..2 {
            let worker = Worker::new(&agent, channel, &rig.addresses, reports);
            running.spawn(worker.work(Arc::clone(&crash)));
        }
        pools.push(rig.name_of(&agent));
        crashes.push(crash);
    }
    (pools, crashes)
}

/// Prints how long after each kind of fault every node served again.
fn check_recoveries(recoveries: BTreeMap<(Fault, Side), Vec<Duration>>) {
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
