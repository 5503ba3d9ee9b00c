//! A DNS server on loopback, over UDP and TCP, whose answers the test writes.

use std::{
    collections::HashMap,
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
};

use hickory_resolver::proto::{
    op::{Message, ResponseCode},
    rr::{
        Name, RData, Record, RecordType,
        rdata::{A, CNAME, SOA, TXT},
    },
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream, UdpSocket},
    task::JoinSet,
};

/// A longer answer is truncated over UDP, and must be asked for again over TCP.
const MAX_UDP_BYTES: usize = 512;
/// For how long a resolver may remember that a name does not exist.
const ABSENCE_SECONDS: u32 = 1800;

/// What one name answers. A name without one is NXDOMAIN.
#[derive(Debug, Clone)]
pub enum Zone {
    /// Records, each of one or more strings.
    Txt(Vec<Vec<String>>),
    /// Left for the asker to follow.
    Cname(&'static str),
    A(Vec<Ipv4Addr>),
    ServFail,
}

impl Zone {
    /// Records of one string each.
    pub fn txt(records: &[&str]) -> Self {
        Self::Txt(records.iter().map(|&record| vec![record.to_owned()]).collect())
    }
}

pub struct Dns {
    pub address: SocketAddr,
    zones: Zones,
    _serving: JoinSet<io::Result<()>>,
}

impl Dns {
    pub async fn start() -> Self {
        let (udp, tcp) = loop {
            let tcp = TcpListener::bind("127.0.0.1:0").await.unwrap();
            // A port that is free for TCP may be taken for UDP.
            if let Ok(udp) = UdpSocket::bind(tcp.local_addr().unwrap()).await {
                break (udp, tcp);
            }
        };
        let (address, zones) = (udp.local_addr().unwrap(), Zones::default());
        let mut serving = JoinSet::new();
        serving.spawn(zones.clone().serve_udp(udp));
        serving.spawn(zones.clone().serve_tcp(tcp));
        Self { address, zones, _serving: serving }
    }

    /// `name` is in lower case and has no final dot.
    pub fn set(&self, name: &str, zone: Zone) {
        self.zones.0.lock().insert(format!("{name}."), zone);
    }

    /// Sets the `txtName` and `txtValue` that a directory has asked for.
    pub fn publish(&self, record: &Value) {
        let [name, value] = ["txtName", "txtValue"].map(|field| record[field].as_str().unwrap());
        self.set(name, Zone::txt(&[value]));
    }

    pub fn remove(&self, name: &str) {
        self.zones.0.lock().remove(&format!("{name}."));
    }
}

#[derive(Clone, Default)]
struct Zones(Arc<Mutex<HashMap<String, Zone>>>);

impl Zones {
    async fn serve_udp(self, socket: UdpSocket) -> io::Result<()> {
        let mut buffer = [0; 4096];
        loop {
            let (length, asker) = socket.recv_from(&mut buffer).await?;
            let Some(answer) = self.answer(&buffer[..length]) else { continue };
            let mut bytes = answer.to_vec().unwrap();
            if bytes.len() > MAX_UDP_BYTES {
                bytes = answer.truncate().to_vec().unwrap();
            }
            socket.send_to(&bytes, asker).await?;
        }
    }

    async fn serve_tcp(self, listener: TcpListener) -> io::Result<()> {
        let mut connections = JoinSet::new();
        loop {
            connections.spawn(self.clone().converse(listener.accept().await?.0));
        }
    }

    async fn converse(self, mut stream: TcpStream) -> io::Result<()> {
        loop {
            let mut question = vec![0; stream.read_u16().await?.into()];
            stream.read_exact(&mut question).await?;
            let Some(answer) = self.answer(&question) else { return Ok(()) };
            let bytes = answer.to_vec().unwrap();
            stream.write_u16(bytes.len().try_into().unwrap()).await?;
            stream.write_all(&bytes).await?;
        }
    }

    fn answer(&self, question: &[u8]) -> Option<Message> {
        let question = Message::from_vec(question).ok()?;
        let query = question.queries.first()?;
        let zone = self.0.lock().get(&query.name().to_lowercase().to_ascii()).cloned();
        let (code, data) = match (zone, query.query_type()) {
            (None, _) => (ResponseCode::NXDomain, vec![]),
            (Some(Zone::ServFail), _) => (ResponseCode::ServFail, vec![]),
            (Some(zone), kind) => (ResponseCode::NoError, zone.records(kind)),
        };
        let mut answer = Message::error_msg(question.metadata.id, question.metadata.op_code, code);
        answer.metadata.recursion_available = true;
        let record = |data| Record::from_rdata(query.name().clone(), 300, data);
        answer.add_query(query.clone()).add_answers(data.into_iter().map(record));
        if code == ResponseCode::NXDomain {
            let soa = SOA::new(Name::root(), Name::root(), 1, 1, 1, 1, ABSENCE_SECONDS);
            answer.add_authority(Record::from_rdata(Name::root(), 86_400, RData::SOA(soa)));
        }
        Some(answer)
    }
}

impl Zone {
    fn records(self, kind: RecordType) -> Vec<RData> {
        match (self, kind) {
            (Self::Txt(records), RecordType::TXT) => {
                let txt = |strings: Vec<String>| TXT::try_new(strings.iter().map(String::as_bytes));
                records.into_iter().map(|strings| RData::TXT(txt(strings).unwrap())).collect()
            }
            (Self::A(ips), RecordType::A) => ips.into_iter().map(|ip| RData::A(A(ip))).collect(),
            (Self::Cname(target), _) => {
                vec![RData::CNAME(CNAME(Name::from_ascii(format!("{target}.")).unwrap()))]
            }
            _ => vec![],
        }
    }
}
