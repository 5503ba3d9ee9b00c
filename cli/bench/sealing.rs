//! What sealing costs in the Rust SDK: by itself, and in round trips beside plain ones.

use std::{hint::black_box, time::Instant};

use anyhow::{Result, ensure};
use beam_client::{BeamId, Client, Connection, Directory, Handlers, Intent, Keyring, OpeningKey};
use clap::{Args, value_parser};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::{figures::Figures, target::Target, usage::Watch};

#[derive(Args)]
pub struct Sealing {
    /// Round trips of each kind
    #[arg(long, default_value_t = 5000, value_parser = value_parser!(u32).range(1..=100_000))]
    count: u32,
    /// Intents in flight
    #[arg(long, default_value_t = 32, value_parser = value_parser!(u32).range(1..=1024))]
    in_flight: u32,
    /// Bytes in the payload of each intent and each result
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(..=32_000))]
    payload: u32,
}

impl Sealing {
    pub async fn run(
        self,
        target: &Target,
        directory: &Directory,
        watch: &Watch,
    ) -> Result<Vec<Figures>> {
        let folder = tempfile::tempdir()?;
        let on_disk = |name| Keyring::in_folder(folder.path().join(name));
        let kinds = [
            ("plain", None),
            ("sealed, keyrings in memory", Some([Keyring::default(), Keyring::default()])),
            ("sealed, keyrings in folders", Some(["caller", "responder"].map(on_disk))),
        ];
        let mut all = vec![self.seal_and_open()?];
        let mut plain_time = None;
        for (kind, keyrings) in kinds {
            let agents = target.new_agents(2).await?;
            let [mut caller, mut responder] =
                [0, 1].map(|index| Client::new(directory, agents[index].identity.clone()));
            if let Some([callers, responders]) = keyrings {
                caller = caller.with_keyring(callers).with_sealed_calls(true);
                responder = responder.with_keyring(responders).into_sealed().await?;
            }
            let echo = Handlers::new().otherwise(async |intent: Intent| intent.payload::<Value>());
            let (serving, calling) =
                (responder.connect(echo).await?, caller.connect(Handlers::new()).await?);
            // The lookup and the pins are not timed.
            self.round_trips(&calling, responder.id(), 1).await?;

            let stopwatch = watch.start();
            self.round_trips(&calling, responder.id(), self.count).await?;
            let spent = stopwatch.stop();
            let share = plain_time.get_or_insert(spent.time).div_duration_f64(spent.time);
            all.push(
                Figures::new(kind).done(self.count as usize, &spent).with("ofPlainRate", share),
            );
            tokio::join!(calling.close(), serving.close());
        }
        Ok(all)
    }

    async fn round_trips(&self, caller: &Connection, to: &BeamId, count: u32) -> Result<()> {
        let payload = json!({ "text": "x".repeat(self.payload as usize) });
        let round_trip = async |_| {
            let answer: Value = caller.send(to, "echo", &payload).await?.payload()?;
            ensure!(answer == payload, "a payload came back changed");
            Ok(())
        };
        stream::iter(0..count)
            .map(round_trip)
            .buffer_unordered(self.in_flight as usize)
            .try_collect()
            .await
    }

    /// A round trip needs two of each.
    fn seal_and_open(&self) -> Result<Figures> {
        let (key, plaintext) = (OpeningKey::generate(), vec![b'x'; self.payload as usize]);
        let (public, info) = (key.sealing_key(), [b'i'; 150]);
        let micros_each =
            |since: Instant| since.elapsed().as_secs_f64() * 1e6 / f64::from(self.count);

        let started = Instant::now();
        let mut sealed = String::new();
        for _ in 0..self.count {
            sealed = black_box(public.seal(&info, &plaintext)?);
        }
        let (figures, started) =
            (Figures::new("HPKE").with("sealMicros", micros_each(started)), Instant::now());
        for _ in 0..self.count {
            ensure!(key.open(&info, black_box(&sealed)).is_some(), "what was sealed did not open");
        }
        Ok(figures.with("openMicros", micros_each(started)))
    }
}
