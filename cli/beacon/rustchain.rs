//! `beacon rustchain`: payments from a wallet, which is a key that signs no envelopes.

use anyhow::{Result, ensure};
use clap::Subcommand;

use super::{
    Keys, identity,
    pay::{Balance, Pay},
};
use crate::support::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Make a wallet and save it as ~/.beacon/wallet.key, or as the file that --key names
    WalletNew(identity::New),
    /// Sign an RTC transfer with the wallet and post it to a RustChain node
    Pay(Pay),
    /// Ask a RustChain node for a balance
    Balance(Balance),
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let wallet = keys.or_wallet()?;
        let check_exists = || {
            let path = wallet.beacon_file()?;
            ensure!(
                path.exists(),
                "there is no wallet at {}: make one with `beam-directory beacon rustchain \
                 wallet-new`, or name yours with --key",
                path.display()
            );
            Ok(())
        };
        match self {
            Self::WalletNew(new) => new.run(session, &wallet),
            Self::Pay(pay) => {
                check_exists()?;
                pay.run(session, &wallet).await
            }
            Self::Balance(balance) => {
                if balance.address.is_none() {
                    check_exists()?;
                }
                balance.run(session, &wallet).await
            }
        }
    }
}
