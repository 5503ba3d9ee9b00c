//! One large file up and down again, and what that adds to the directory's memory.

use anyhow::{Context, Result, ensure};
use beam_protocol::api::StoredFile;
use clap::{Args, value_parser};

use super::{
    figures::Figures,
    target::{Target, succeed},
    usage::Watch,
};

#[derive(Args)]
pub struct File {
    /// Its size
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..=1024))]
    mib: u32,
}

impl File {
    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Vec<Figures>> {
        let agent = &target.new_agents(1).await?[0];
        let mut content = vec![0; (self.mib as usize) << 20];
        rand::fill(&mut content[..]);

        let request = target.upload(agent, content.clone());
        let upload = async { Ok(succeed(request).await?.json::<StoredFile>().await?) };
        let (file, up) = self.measure("upload", watch, upload).await?;
        let path = &file.url[file.url.rfind("/files/").context("the file has no URL")?..];
        let download = async { Ok(succeed(target.get(path)).await?.bytes().await?) };
        let (downloaded, down) = self.measure("download", watch, download).await?;

        ensure!(downloaded == content, "the file came back changed");
        succeed(target.delete(path).bearer_auth(&agent.api_key)).await?;
        Ok(vec![up, down])
    }

    async fn measure<T>(
        &self,
        name: &str,
        watch: &Watch,
        transfer: impl Future<Output = Result<T>>,
    ) -> Result<(T, Figures)> {
        let stopwatch = watch.start();
        let (done, peaks) = stopwatch.peak_memory(transfer).await;
        let (spent, mib) = (stopwatch.stop(), f64::from(self.mib));
        let mut figures = Figures::new(name)
            .with("mib", mib)
            .with("mibPerSecond", mib / spent.time.as_secs_f64());
        for (number, (process, peak)) in (1..).zip(spent.processes.iter().zip(peaks)) {
            let added = peak.saturating_sub(process.memory_before);
            figures = figures.with(format!("addedMb{number}"), added as f64 / 1e6);
        }
        Ok((done?, figures))
    }
}
