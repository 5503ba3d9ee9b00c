//! `bench`: a load generator for any directory that speaks `beam/1`.
//!
//! It has its own lean client, and signs every frame before the clock starts, so that as much of
//! the machine as possible is left for the directory.

mod drain;
mod federation;
mod figures;
mod files;
mod floor;
mod frames;
mod jetstream;
mod population;
mod reads;
mod relevance;
mod round_trips;
mod sealing;
mod sockets;
mod streams;
mod target;
mod trace;
mod usage;

use anyhow::Result;
use clap::{Args, Subcommand};

use self::{target::Target, usage::Watch};
use crate::support::{open_files, session::Session};

#[derive(Args)]
#[command(
    after_help = "It registers agents and leaves them there, and needs the rate limits off:\n  \
    beam-directory serve --rate-limits off --data-dir /tmp/bench"
)]
pub struct Bench {
    #[command(subcommand)]
    work: Work,
    /// Also report the CPU and memory of this process and its children (Linux); may be repeated
    #[arg(long, global = true, value_name = "PID")]
    watch: Vec<u32>,
}

#[derive(Subcommand)]
enum Work {
    /// Signed intents and signed results, over sockets
    RoundTrips(round_trips::RoundTrips),
    /// Register the agents that `lookup` and `search` read
    Populate(population::Populate),
    /// Look up agents by ID
    Lookup(reads::Reads),
    /// Search by capability and by text, for common, middling and rare terms, and by the other filters
    Search(reads::Reads),
    /// Search by a need of twenty words, beside a search for a common word
    Needs(reads::Reads),
    /// Score the ranking of needs on a set of labelled requests
    Relevance(relevance::Relevance),
    /// Find calls in a large log, by nonce, by agent, by outcome and by time
    Trace(trace::Trace),
    /// Hold idle sockets, then reconnect them all at once
    Sockets(sockets::Sockets),
    /// Fill one mailbox, then deliver and answer all of it
    Drain(drain::Drain),
    /// Start two directories, and time round trips and waiting mail between them
    Federation(federation::Federation),
    /// Reports from workers to followers: one at a time, and then on many tasks at once
    Streams(streams::Streams),
    /// Upload one large file, and download it
    File(files::File),
    /// Sealed round trips beside plain ones, through the Rust SDK
    Sealing(sealing::Sealing),
    /// The same round trips through NATS JetStream, without signatures
    Jetstream(jetstream::JetStream),
    /// Time a signature check on this machine, which a round trip needs two of
    Floor,
}

impl Bench {
    pub async fn run(self, session: &Session) -> Result<()> {
        open_files::raise_limit();
        let (target, watch) = (Target::new(session.directory()?.url())?, Watch::new(self.watch)?);
        let all = match self.work {
            Work::RoundTrips(work) => vec![work.run(&target, &watch).await?],
            Work::Populate(work) => vec![work.run(&target, &watch).await?],
            Work::Lookup(work) => vec![work.look_up(&target, &watch).await?],
            Work::Trace(work) => work.run(&target, &watch).await?,
            Work::Search(work) => work.search(&target, &watch).await?,
            Work::Needs(work) => work.needs(&target, &watch).await?,
            Work::Relevance(work) => vec![work.run(&target, &watch).await?],
            Work::Sockets(work) => work.run(&target, &watch).await?,
            Work::Drain(work) => work.run(&target, &watch).await?,
            Work::Federation(work) => work.run().await?,
            Work::Streams(work) => work.run(&target, &watch).await?,
            Work::File(work) => work.run(&target, &watch).await?,
            Work::Sealing(work) => work.run(&target, &session.directory()?, &watch).await?,
            Work::Jetstream(work) => vec![work.run(&watch).await?],
            Work::Floor => floor::run()?,
        };
        all.iter().try_for_each(|figures| figures.print(&session.output))
    }
}
