//! A company's directory as it is deployed: the real binary, behind nginx with TLS.

use std::{net::Ipv4Addr, ops::Deref, path::PathBuf};

use nix::sys::signal::Signal;
use tokio::process::Command;

use super::Authority;
use crate::{
    cli::terminal::succeed,
    operations::{daemon::Daemon, proxies::start_nginx_with_tls},
    support::{Company, Directory, Process, Zone},
};

/// It derefs to its company, whose requests go straight to the process.
pub struct Site {
    pub public_url: String,
    pub nginx: Daemon,
    /// Each that has run here, the latest last.
    processes: Vec<Process>,
    trusted_root: PathBuf,
    company: Company,
}

impl Site {
    /// Quay and harbor, at these hosts. Each finds the other through DNS, and allows its agents.
    pub async fn partners([quay, harbor]: [&str; 2], authority: &Authority) -> [Self; 2] {
        let first = Directory::start().await;
        let second = first.neighbour().await;
        let (quay, harbor) = tokio::join!(
            Self::open(first, "quay", quay, authority),
            Self::open(second, "harbor", harbor, authority),
        );
        quay.allow("*@harbor.example").await;
        harbor.allow("*@quay.example").await;
        [quay, harbor]
    }

    /// The company is founded inside the test. A process then takes over its database and address.
    async fn open(directory: Directory, org: &str, host: &str, authority: &Authority) -> Self {
        let nginx = Daemon::prepare();
        let public_url = format!("https://{host}:{}", nginx.port.address.port());
        directory.dns.set(host, Zone::A(vec![Ipv4Addr::LOCALHOST]));
        let mut company = Company::at(directory, org, &["--public-url", &public_url]).await;
        company.directory.stop().await;

        let trusted_root = authority.root();
        let mut site = Self { public_url, nginx, processes: Vec::new(), trusted_root, company };
        site.start().await;
        site.with_certificate(host, authority).await
    }

    /// Starts nginx anew, with a certificate for `host`.
    pub async fn with_certificate(mut self, host: &str, authority: &Authority) -> Self {
        self.nginx.stop().await;
        authority.certify(host, self.nginx.folder.path()).await;
        self.nginx = start_nginx_with_tls(self.company.address, self.nginx).await;
        self
    }

    pub async fn start(&mut self) {
        let mut command = Process::command();
        command.env("SSL_CERT_FILE", &self.trusted_root).env_remove("SSL_CERT_DIR");
        let flags = [
            &*format!("--listen={}", self.address),
            &format!("--database-url={}", self.database.url),
            &format!("--dns-server={}", self.dns.address),
            &format!("--public-url={}", self.public_url),
            "--federation=open",
            "--federation-allow=127.0.0.1",
            "--trusted-proxies=127.0.0.1",
            "--shutdown-grace=1",
            "--log=trace",
        ];
        self.processes.push(Process::try_serve_with(command, &flags).await.unwrap());
    }

    pub async fn kill(&mut self) {
        let process = self.processes.last_mut().unwrap();
        process.signal(Signal::SIGKILL);
        process.exited().await;
    }

    /// All that its directory has logged, at the most talkative level, and all that nginx has.
    pub fn log(&self) -> String {
        self.processes.iter().map(Process::log).chain([self.nginx.log()]).collect()
    }

    /// Its database, as SQL.
    pub async fn dump(&self) -> String {
        succeed(Command::new("pg_dump").arg(self.database.url.as_str())).await
    }
}

impl Deref for Site {
    type Target = Company;

    fn deref(&self) -> &Company {
        &self.company
    }
}
