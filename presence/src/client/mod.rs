//! Calls to the daemon on this machine.

mod lifecycle;

use std::{
    error::Error as StdError,
    io::{self, ErrorKind},
    net::{Ipv4Addr, SocketAddr},
    process::Command,
    time::Duration,
};

use http_body_util::{BodyExt, Limited};
use hyper::{
    Method, Request, Response,
    body::Bytes,
    client::conn::http1,
    header::{CONTENT_TYPE, HOST},
};
use hyper_util::rt::TokioIo;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{net::TcpStream, time::timeout};

use crate::{
    phrase::{MAX_CAUSE_CHARS, one_line},
    wire::{
        Activities, Activity, Clear, Cleared, Filter, Health, Lease, Refusal, Report, Reported,
        State,
    },
};

const PATIENCE: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: usize = 64 * 1024 * 1024;

type Cause = Box<dyn StdError + Send + Sync>;

/// Makes the command that runs a daemon on a port.
pub type Launcher = fn(port: u16) -> io::Result<Command>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Nothing listens.
    #[error("no presence daemon runs at {0}")]
    Absent(SocketAddr),
    /// Something listens, but hangs or is another program.
    #[error("what listens at {0} does not answer as a presence daemon does: {1}")]
    Unanswered(SocketAddr, Cause),
    /// The daemon did not accept the request.
    #[error("the presence daemon refused: {0}")]
    Refused(String),
    /// A daemon was started, and did not come up.
    #[error("the presence daemon did not start: {0}")]
    NotStarted(String),
    /// The daemon agreed to stop or restart, and did not.
    #[error("the presence daemon at {0} agreed, but has not done it: see its log")]
    Stuck(SocketAddr),
}

/// Speaks plain HTTP to a loopback port. It has no notion of proxies, redirects or TLS, so nothing
/// that it sends can leave the machine, and making one costs nothing.
#[derive(Debug, Clone, Copy)]
pub struct Client {
    address: SocketAddr,
    launcher: Option<Launcher>,
}

impl Client {
    /// A client of the daemon on `port`.
    pub fn new(port: u16) -> Self {
        Self { address: (Ipv4Addr::LOCALHOST, port).into(), launcher: None }
    }

    /// Has reports and [`Self::activities`] start a daemon when there is none.
    pub fn launching(self, launcher: Launcher) -> Self {
        Self { launcher: Some(launcher), ..self }
    }

    /// For questions that are not worth starting a daemon for.
    pub(crate) fn not_launching(self) -> Self {
        Self { launcher: None, ..self }
    }

    /// The address of the daemon and its dashboard.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// How the daemon is, or `None` if nothing listens.
    pub async fn health(&self) -> Result<Option<Health>, Error> {
        match self.call(Method::GET, "/health", String::new()).await {
            Err(Error::Absent(_)) => Ok(None),
            health => health.map(Some),
        }
    }

    /// Starts, renews or ends an activity.
    pub async fn report(&self, report: &Report) -> Result<Reported, Error> {
        let mut reported: Reported =
            self.call_or_launch(Method::POST, "/report", self.json(report)?).await?;
        // The daemon of agent-beacon decides no leases, but it tells who else has asked for one.
        if report.exclusive && reported.conflicts.iter().any(|other| other.exclusive) {
            reported.lease.get_or_insert(Lease::Refused);
        }
        Ok(reported)
    }

    /// Ends the activity that `report` started.
    pub async fn finish(&self, report: &Report) -> Result<Reported, Error> {
        self.report(&Report { state: State::Done, ..report.clone() }).await
    }

    /// Ends all of one actor's activities.
    pub async fn clear(&self, actor: &str) -> Result<Cleared, Error> {
        let clear = Clear { actor: Some(actor.to_owned()) };
        self.call(Method::POST, "/clear", self.json(&clear)?).await
    }

    /// The work under way.
    pub async fn activities(&self, filter: &Filter) -> Result<Vec<Activity>, Error> {
        let query = serde_urlencoded::to_string(filter).map_err(|why| self.unanswered(why))?;
        let path = format!("/activity?{query}");
        let list: Activities = self.call_or_launch(Method::GET, &path, String::new()).await?;
        Ok(list.activities)
    }

    async fn call_or_launch<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: String,
    ) -> Result<T, Error> {
        match (self.call(method.clone(), path, body.clone()).await, self.launcher) {
            (Err(Error::Absent(_)), Some(launcher)) => {
                self.start(launcher(self.address.port()).map_err(lifecycle::not_started)?).await?;
                self.call(method, path, body).await
            }
            (outcome, _) => outcome,
        }
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: String,
    ) -> Result<T, Error> {
        let request = Request::builder().method(method).uri(path);
        let request = request.header(HOST, self.address.to_string());
        let request = request.header(CONTENT_TYPE, "application/json").body(body);
        let request = request.map_err(|why| self.unanswered(why))?;
        let answer = async {
            exchange(self.connect().await?, request).await.map_err(|why| self.unanswered(why))
        };
        self.read(&timeout(PATIENCE, answer).await.map_err(|why| self.unanswered(why))??)
    }

    async fn connect(&self) -> Result<TcpStream, Error> {
        TcpStream::connect(self.address).await.map_err(|why| match why.kind() {
            ErrorKind::ConnectionRefused => Error::Absent(self.address),
            _ => self.unanswered(why),
        })
    }

    fn read<T: DeserializeOwned>(&self, answer: &Response<Bytes>) -> Result<T, Error> {
        if answer.status().is_success() {
            let strange = |_| self.unanswered("its answer has another form");
            return serde_json::from_slice(answer.body()).map_err(strange);
        }
        match serde_json::from_slice(answer.body()) {
            Ok(Refusal { error }) => Err(Error::Refused(one_line(&error, MAX_CAUSE_CHARS))),
            Err(_) => Err(self.unanswered(answer.status().to_string())),
        }
    }

    fn json(&self, body: &impl Serialize) -> Result<String, Error> {
        serde_json::to_string(body).map_err(|why| self.unanswered(why))
    }

    fn unanswered(&self, cause: impl Into<Cause>) -> Error {
        Error::Unanswered(self.address, cause.into())
    }
}

async fn exchange(stream: TcpStream, request: Request<String>) -> Result<Response<Bytes>, Cause> {
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    let answer = async move {
        let (head, body) = sender.send_request(request).await?.into_parts();
        let body = Limited::new(body, MAX_ANSWER_BYTES).collect().await?;
        Ok(Response::from_parts(head, body.to_bytes()))
    };
    // The connection ends once the sender is dropped, and its errors surface in the answer.
    tokio::join!(answer, connection).0
}
