//! Records that the cache lacks, as most are in a large directory. Lookups that come together share
//! a query.

use std::{collections::HashMap, sync::Arc};

use beam_protocol::BeamId;

use super::{record::RecordRow, store};
use crate::platform::{
    batch::Batch,
    database::{Pool, column},
    error::Result,
};

pub(super) struct LookUp(pub Pool);

impl Batch for LookUp {
    type Request = BeamId;
    type Reply = Option<Arc<RecordRow>>;

    const NAME: &'static str = "lookup";
    /// Each may bring a profile of the largest size.
    const MAX_REQUESTS: usize = 128;
    const IS_VITAL: bool = false;

    async fn serve(&mut self, ids: &[BeamId]) -> Result<Vec<Self::Reply>> {
        let rows = store::named_records(&self.0, ids).await?;
        let rows: HashMap<_, _> =
            rows.into_iter().map(|row| (row.beam_id.clone(), Arc::new(row))).collect();
        Ok(column(ids, |id| rows.get(id).cloned()))
    }
}
