//! Lookups and searches, each for an agent picked at random from the population.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use tokio::task::JoinSet;

use super::{
    figures::{Figures, progress},
    population::{self, Frequency},
    target::{Target, succeed},
    usage::Watch,
};

/// Makes the further parameters of a search for the agent with a number.
type Parameters = fn(u32) -> String;

#[derive(Args)]
pub struct Reads {
    /// How many agents `populate` has registered
    #[arg(long, default_value_t = 50_000, value_parser = value_parser!(u32).range(1..))]
    agents: u32,
    /// Requests at a time
    #[arg(long, default_value_t = 16, value_parser = value_parser!(u32).range(1..=10_000))]
    connections: u32,
    /// Seconds for each kind of request
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
}

impl Reads {
    pub async fn look_up(self, target: &Target, watch: &Watch) -> Result<Figures> {
        self.measure(
            "lookup".into(),
            |number| format!("/agents/{}", population::id(number)),
            target,
            watch,
        )
        .await
    }

    pub async fn search(self, target: &Target, watch: &Watch) -> Result<Vec<Figures>> {
        let mut all = Vec::new();
        for frequency in Frequency::ALL {
            let path = move |number| {
                format!("/agents/search?limit=20&capabilities={}", frequency.capability(number))
            };
            all.push(self.measure(format!("{frequency} capability"), path, target, watch).await?);
        }
        for frequency in Frequency::ALL {
            let path =
                move |number| format!("/agents/search?limit=20&q={}", frequency.word(number));
            all.push(self.measure(format!("{frequency} word"), path, target, watch).await?);
        }
        let others: [(&str, Parameters); 4] = [
            ("no filter", |_| String::new()),
            ("org", |number| format!("&org={}", population::org(number))),
            ("part of an ID", |number| format!("&q=gent{number}@")),
            ("offline", |_| "&online=false".to_owned()),
        ];
        for (work, filter) in others {
            let path = move |number| format!("/agents/search?limit=20{}", filter(number));
            all.push(self.measure(work.to_owned(), path, target, watch).await?);
        }
        Ok(all)
    }

    /// Every agent has two of the need's words, so each of them gets a score.
    pub async fn needs(self, target: &Target, watch: &Watch) -> Result<Vec<Figures>> {
        let by_word =
            |number| format!("/agents/search?limit=20&q={}", Frequency::Common.word(number));
        let by_need = |number| {
            let [common, middling, rare] = Frequency::ALL.map(|frequency| frequency.word(number));
            let need = format!(
                "I am looking for someone who answers difficult questions about {common} and \
                 {middling} or perhaps even {rare} before next Monday"
            );
            format!("/agents/search?limit=20&need={}", need.replace(' ', "+"))
        };
        let word = self.measure("common word".into(), by_word, target, watch).await?;
        let need = self.measure("need of twenty words".into(), by_need, target, watch).await?;
        let medians = need.get("replyMedianMs").zip(word.get("replyMedianMs"));
        let (of_need, of_word) = medians.context("nothing was timed")?;
        Ok(vec![word, need.with("timesCommonWord", of_need / of_word)])
    }

    async fn measure(
        &self,
        work: String,
        path: impl Fn(u32) -> String + Copy + Send + 'static,
        target: &Target,
        watch: &Watch,
    ) -> Result<Figures> {
        let last =
            succeed(target.get(&format!("/agents/{}", population::id(self.agents - 1)))).await;
        last.context(
            "the population is not all there: run `bench populate` with the same --agents",
        )?;

        let (agents, length) = (self.agents, Duration::from_secs(self.seconds.into()));
        let (bar, stopwatch, started) =
            (progress(&work, self.seconds as usize), watch.start(), Instant::now());
        let mut readers = JoinSet::new();
        for _ in 0..self.connections {
            let (target, bar) = (target.clone(), bar.clone());
            readers.spawn(async move {
                let (mut latencies, mut empty) = (Vec::new(), 0);
                while started.elapsed() < length {
                    let (request, sent) =
                        (target.get(&path(rand::random_range(0..agents))), Instant::now());
                    let body = succeed(request).await?.bytes().await?;
                    latencies.push(sent.elapsed());
                    // Every term has agents, so a directory that finds none is cutting a corner.
                    empty += usize::from(body.starts_with(br#"{"agents":[]"#));
                    bar.set_position(started.elapsed().as_secs());
                }
                anyhow::Ok((latencies, empty))
            });
        }
        let (mut latencies, mut empty) = (Vec::new(), 0);
        while let Some(read) = readers.join_next().await {
            let (some_latencies, some_empty) = read??;
            latencies.extend(some_latencies);
            empty += some_empty;
        }
        let figures = Figures::new(work).done(latencies.len(), &stopwatch.stop());
        Ok(figures.latencies("reply", latencies).with("foundNothing", empty as f64))
    }
}
