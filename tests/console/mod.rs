//! The web console: its flows in headless Chromium, and its files and cookies over plain HTTP.

pub mod browser;
mod elsewhere;

mod accords;
mod addresses;
mod atlas;
mod cookies;
mod cors;
mod federation;
mod files;
mod isolation;
mod jobs;
mod newcomer;
mod once;
mod operator;
mod orgs;
mod owner;
mod peers;
mod place;
mod reference;
mod sealed;
mod snippets;
mod social;
mod sub_path;
mod tasks;
mod truth;
mod visitor;
mod wording;
