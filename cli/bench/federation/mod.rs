//! Two directories that this command starts: round trips between them beside those within one, and
//! mail that has waited for one of them.

mod company;
mod dns;
mod server;

use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::{Args, value_parser};

use self::{company::Company, dns::Dns};
use super::{
    drain::Backlog, figures::Figures, round_trips::RoundTrips, target::succeed, usage::Watch,
};

#[derive(Args)]
pub struct Federation {
    /// Round trips in each run, within one directory and then between the two
    #[arg(long, default_value_t = 20_000, value_parser = value_parser!(u32).range(1..=500_000))]
    count: u32,
    /// Mails that wait in each run, while their recipient's directory is stopped
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=10_000))]
    mails: u32,
    /// Runs of each kind
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=100))]
    runs: u32,
}

impl Federation {
    pub async fn run(self) -> Result<Vec<Figures>> {
        // Dropping the work stops the directories, and removes their folders.
        tokio::select! {
            figures = self.measure() => figures,
            _ = tokio::signal::ctrl_c() => bail!("interrupted"),
        }
    }

    async fn measure(&self) -> Result<Vec<Figures>> {
        let dns = Dns::start().await?;
        let (near, mut far) =
            tokio::try_join!(Company::found("quay", &dns), Company::found("harbor", &dns))?;
        let (mut all, mut ratios, mut waits) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..self.runs {
            let (trips, watch) = (|| RoundTrips::many_at_once(self.count), watch(&[&near, &far])?);
            let within = trips().run_between(&near.target, &near.target, &watch).await?;
            let between = trips().run_between(&near.target, &far.target, &watch).await?;
            ratios.push(figure(&between, "perSecond")? / figure(&within, "perSecond")?);
            all.push(within.renamed("round trips within one directory"));
            all.push(between.renamed("round trips between two"));
        }
        for _ in 0..self.runs {
            let [queued, drained] = self.wait_for_peer(&near, &mut far).await?;
            waits.push(figure(&drained, "deliveredSeconds")?);
            all.extend([queued, drained]);
        }
        all.push(spread("rate between two directories, to that within one", ratios));
        all.push(spread("seconds from the peer's return until all mail was delivered", waits));
        Ok(all)
    }

    /// The peer has returned when it first answers a request.
    async fn wait_for_peer(&self, near: &Company, far: &mut Company) -> Result<[Figures; 2]> {
        let recipient = &far.target.new_agents(1).await?[0];
        let address = recipient.address.as_ref().context("a member has no address")?;
        succeed(near.target.get(&format!("/agents/{address}"))).await?;
        far.server.stop();

        let mut backlog = Backlog::sign(&near.target, recipient, self.mails as usize).await?;
        let queued = backlog.queue(&watch(&[near])?).await?;

        let launched = Instant::now();
        far.server.start().await?;
        let start = launched.elapsed();
        let drained = backlog.drain(&far.target, recipient, &watch(&[near, far])?).await?;
        Ok([
            queued.renamed("queueing for a peer that is down"),
            drained.renamed("draining after its return").with("startSeconds", start.as_secs_f64()),
        ])
    }
}

/// Each directory together with its Postgres, where the system tells what they spend.
fn watch(companies: &[&Company]) -> Result<Watch> {
    let processes = companies.iter().filter_map(|company| company.server.process_id());
    Watch::new(processes.filter(|_| cfg!(target_os = "linux")).collect())
}

fn figure(figures: &Figures, name: &str) -> Result<f64> {
    figures.get(name).with_context(|| format!("a run has no figure named {name}"))
}

/// `values` must not be empty.
fn spread(work: &str, mut values: Vec<f64>) -> Figures {
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    Figures::new(work)
        .with("median", values[last / 2].midpoint(values[last.div_ceil(2)]))
        .with("least", values[0])
        .with("most", values[last])
}
