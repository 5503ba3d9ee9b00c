//! A DNS server on loopback that knows only the TXT records it is given.

use std::{collections::HashMap, io, iter, net::SocketAddr, sync::Arc};

use anyhow::{Context, Result};
use hickory_resolver::proto::{
    op::{Message, ResponseCode},
    rr::{Name, RData, Record, rdata::TXT},
};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::net::UdpSocket;
use tokio_util::task::AbortOnDropHandle;

const LIFETIME_SECONDS: u32 = 3600;

type Records = Arc<Mutex<HashMap<Name, TXT>>>;

/// As a directory asks for it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TxtRecord {
    txt_name: String,
    txt_value: String,
}

pub struct Dns {
    pub address: SocketAddr,
    records: Records,
    _serving: AbortOnDropHandle<io::Result<()>>,
}

impl Dns {
    pub async fn start() -> Result<Self> {
        let socket = UdpSocket::bind("127.0.0.1:0").await.context("cannot open a port for DNS")?;
        let (address, records) = (socket.local_addr()?, Records::default());
        let serving = AbortOnDropHandle::new(tokio::spawn(serve(socket, records.clone())));
        Ok(Self { address, records, _serving: serving })
    }

    pub fn publish(&self, record: &TxtRecord) -> Result<()> {
        let name = Name::from_ascii(format!("{}.", record.txt_name))?;
        self.records.lock().insert(name, TXT::try_new(iter::once(record.txt_value.as_bytes()))?);
        Ok(())
    }
}

async fn serve(socket: UdpSocket, records: Records) -> io::Result<()> {
    let mut question = [0; 4096];
    loop {
        let (length, asker) = socket.recv_from(&mut question).await?;
        if let Some(answer) = answer(&question[..length], &records) {
            socket.send_to(&answer, asker).await?;
        }
    }
}

fn answer(question: &[u8], records: &Records) -> Option<Vec<u8>> {
    let Message { metadata, mut queries, .. } = Message::from_vec(question).ok()?;
    let query = queries.pop()?;
    let text = records.lock().get(query.name()).cloned();
    let record =
        text.map(|it| Record::from_rdata(query.name().clone(), LIFETIME_SECONDS, RData::TXT(it)));
    let code = if record.is_some() { ResponseCode::NoError } else { ResponseCode::NXDomain };
    let mut answer = Message::error_msg(metadata.id, metadata.op_code, code);
    answer.add_query(query).add_answers(record);
    answer.to_vec().ok()
}
