//! A certificate authority of the test's own.

use std::{
    fs,
    path::{Path, PathBuf},
};

use reqwest::{Certificate, Client};
use tempfile::TempDir;
use tokio::process::Command;
use url::{Host, Url};

use crate::cli::terminal::succeed;

pub struct Authority(TempDir);

impl Authority {
    pub async fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let mut openssl = new_certificate(folder.path(), "authority");
        succeed(openssl.args(["-addext", "keyUsage=critical,keyCertSign"])).await;
        Self(folder)
    }

    /// The file of its own certificate.
    pub fn root(&self) -> PathBuf {
        self.0.path().join("fullchain.pem")
    }

    /// Writes a `fullchain.pem` and a `privkey.pem` for `host` into `folder`.
    pub async fn certify(&self, host: &str, folder: &Path) {
        let kind = if matches!(Host::parse(host), Ok(Host::Domain(_))) { "DNS" } else { "IP" };
        let mut openssl = new_certificate(folder, host);
        openssl.arg("-CA").arg(self.root()).arg("-CAkey").arg(self.0.path().join("privkey.pem"));
        openssl.args(["-addext", "basicConstraints=critical,CA:FALSE"]);
        succeed(openssl.args(["-addext", &format!("subjectAltName={kind}:{host}")])).await;
    }

    /// Gets `url` from loopback, as a stranger who trusts only this authority.
    pub async fn download(&self, url: &str) -> Vec<u8> {
        let url = Url::parse(url).unwrap();
        assert_eq!(url.scheme(), "https");
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([Certificate::from_pem(&fs::read(self.root()).unwrap()).unwrap()])
            .resolve(url.host_str().unwrap(), ([127, 0, 0, 1], 0).into());
        let response = client.build().unwrap().get(url).send().await.unwrap();
        response.error_for_status().unwrap().bytes().await.unwrap().into()
    }
}

fn new_certificate(folder: &Path, subject: &str) -> Command {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -keyout privkey.pem -out fullchain.pem -subj";
    let mut openssl = Command::new("openssl");
    openssl.args(arguments.split(' ')).arg(format!("/CN={subject}")).current_dir(folder);
    openssl
}
